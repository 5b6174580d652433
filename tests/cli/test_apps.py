import sys

import pytest

from tickwork import Tickwork
from tickwork.cli.main import main
from tickwork.operations.workflows import list_workflows

pytestmark = pytest.mark.one_database

TWO_APPS = """
from tickwork import Tickwork
shop = Tickwork("sqlite:///shop.db", name="shop")
blog = Tickwork("sqlite:///blog.db", name="blog")

@shop.task
def order(run):
    return blog.enqueue("post").id

@blog.task(isolate=False)
def post(run):
    return "posted"
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield (tmp_path / "users_jobs.py").write_text
    sys.modules.pop("users_jobs", None)


@pytest.mark.parametrize(
    ("text", "target", "message"),
    [
        ("", "nowhere:app", 'there is no module "nowhere" in'),
        ("", "users jobs", "is not MODULE:NAME"),
        ("app = 1", "users_jobs:app", 'has no Tickwork app named "app"'),
        (TWO_APPS, "users_jobs.py", "several apps; write users_jobs:shop or users_jobs:blog"),
        ("import absent_package", "users_jobs:app", "No module named 'absent_package'"),
        (TWO_APPS + "shop.run()", "users_jobs:shop", 'under `if __name__ == "__main__":`'),
        (TWO_APPS + "shop.task('x', cron='* *')(post)", "users_jobs:shop", 'users_jobs: task "x": cron'),
    ],
)
def test_an_app_that_cannot_be_loaded_is_explained(tickwork, write, text, target, message):
    write(text)
    finished = tickwork("run", "order", "--app", target)
    assert (finished.code, message in finished.err) == (2, True), finished.err


def test_an_app_brings_its_own_database(write, tmp_path, capsys):
    write(TWO_APPS)
    assert main(["run", "post", "--wait", "--app", "users_jobs:blog"]) == 0
    assert (capsys.readouterr().out.strip(), (tmp_path / "blog.db").exists()) == ("posted", True)
    assert main(["run", "post", "--app", "users_jobs:blog", "--app", "users_jobs:shop"]) == 2
    assert "different databases" in capsys.readouterr().err


def test_the_db_option_holds_for_every_app_also_inside_their_children(tickwork, write, tmp_path):
    write(TWO_APPS)
    tickwork.up("worker", "--db", tickwork.url, "--app", "users_jobs:shop", "--app", "users_jobs:blog")
    producer = Tickwork(tickwork.url)
    assert producer.get_run(producer.enqueue("order").result(45)).result(45) == "posted"
    assert not (tmp_path / "blog.db").exists()


def test_starting_one_run_retires_nothing(tickwork, write, rig):
    newer = Tickwork(tickwork.url, name="blog")
    newer.task("newer", isolate=False)(lambda run: None)
    newer.link.load()
    write(TWO_APPS)
    assert tickwork("run", "post", "--app", "users_jobs:blog").code == 0
    assert {"newer", "post"} <= {each.id for each in list_workflows(rig.caller).items}

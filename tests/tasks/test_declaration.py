import subprocess
import sys
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.support.apps import app_on, echo, node_for
from tickwork import ConflictError, InvalidInputError, Run, Tickwork
from tickwork.definitions.faults import keys_of
from tickwork.definitions.schedule import Schedule
from tickwork.definitions.workflow import Workflow
from tickwork.operations.workflows import get_workflow
from tickwork.tasks.options import TaskOptions


def plain(run):
    return "called"


def batched(run, batch):
    pass


def devices():
    return []


def nested():
    def inner(run):
        pass

    return inner


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (plain, {"cron": "0 25 * * *"}, "hour 25"),
        (plain, {"cron": "0 8 * * *", "timezone": "Asia/Tokio"}, "Asia/Tokyo"),
        (plain, {"cron": "0 8 * * *", "every": 5}, "not both cron and every"),
        (plain, {"retires": 2}, 'did you mean "retries"'),
        (plain, {"overlap": "skip"}, "overlap needs a schedule"),
        (plain, {"batch_size": 2}, "needs a list"),
        (plain, {"name": "two words"}, "1-40 ASCII"),
        (plain, {"items": devices, "batch_size": 2}, r"must take \(run, batch\)"),
        (devices, {}, r"must take \(run\)"),
        (batched, {"items": [1]}, "items is a function"),
        (batched, {"items": lambda: [1]}, "lambda"),
        (lambda run: 1, {"name": "x"}, "lambda"),
        (nested(), {}, "inside another function"),
        (plain, {"isolate": False, "timeout": 5}, "timeout cannot stop a plain def"),
        (batched, {"isolate": False, "items": devices, "batch_timeout": 5}, "batch_timeout cannot stop"),
    ],
)
def test_a_bad_task_is_refused_where_it_is_declared(function, options, message):
    app = Tickwork()
    with pytest.raises(InvalidInputError, match=message):
        app.task(**options)(function)
    assert not app.tasks


def test_a_name_is_declared_once_and_the_function_stays_callable():
    app = Tickwork()
    assert app.task(plain)(Run()) == "called"
    with pytest.raises(ConflictError, match="declared twice"):
        app.task("plain", isolate=False)(echo)


def test_every_key_of_a_workflow_and_a_schedule_is_an_option():
    keys = {*keys_of(Workflow), *keys_of(Schedule)} - {"id", "steps", "triggers"}
    assert keys <= TaskOptions.__annotations__.keys()


@pytest.mark.one_database
def test_options_become_a_workflow_of_one_step(rig):
    app = app_on(rig)
    app.task(
        "sync",
        every=timedelta(minutes=5),
        start=datetime(2027, 1, 1, tzinfo=UTC),
        timezone=ZoneInfo("Asia/Tokyo"),
        timeout="90s",
        retries=None,
        labels=("tokyo",),
        items=devices,
        batch_size=40,
        batch_timeout=10,
    )(batched)
    app.link.load()
    workflow = get_workflow(rig.caller, "sync")
    assert (workflow.owner, workflow.readonly) == ("shop", True)
    assert workflow.definition == {
        "id": "sync",
        "timeout": "1m30s",
        "labels": ["tokyo"],
        "triggers": [{"id": "schedule", "every": "5m", "timezone": "Asia/Tokyo", "start": "2027-01-01T00:00:00+00:00"}],
        "steps": [{"task": "sync", "app": "shop", "items": True, "batch_size": 40, "batch_timeout": "10s"}],
    }


@pytest.mark.one_database
@pytest.mark.parametrize("options", [{"timeout": "soon"}, {"cron": "@daily", "calendar": "Atlantis"}])
def test_what_only_saving_can_check_names_the_task(rig, options):
    app = app_on(rig)
    app.task("report", **options)(plain)
    with pytest.raises(InvalidInputError, match=r'task "report": .*(soon|Atlantis)'):
        app.link.load()


def test_declaring_tasks_loads_nothing_heavy_and_opens_nothing(tmp_path):
    (tmp_path / "light.py").write_text(
        "import sys, tickwork\n"
        "app = tickwork.Tickwork('sqlite:///light.db')\n"
        "@app.task(cron='@daily', timezone='Asia/Tokyo')\n"
        "def job(run): pass\n"
        "heavy = {'pydantic', 'sqlalchemy', 'fastapi', 'httpx2', 'aiosmtplib', 'asyncio', 'minijinja'}\n"
        "print(app.name, *heavy.intersection(sys.modules))\n"
    )
    assert subprocess.check_output([sys.executable, "light.py"], cwd=tmp_path, text=True) == "light\n"
    assert [file.name for file in tmp_path.iterdir()] == ["light.py"]


@pytest.mark.one_database
def test_a_parameter_called_batch_gets_a_list_without_a_batch_size(rig):
    app = app_on(rig)
    app.task("whole", for_each="names", isolate=False)(lambda run, batch: batch)
    app.task("single", for_each="names", isolate=False)(lambda run, item: item)
    handles = [app.enqueue(task, {"names": ["ab", "cd"]}) for task in ("whole", "single")]
    node_for(rig, app).settle()
    assert [handle.result(0) for handle in handles] == [[["ab"], ["cd"]], ["ab", "cd"]]


def test_a_script_whose_tasks_land_on_its_imported_copy_does_not_start(tmp_path):
    (tmp_path / "more.py").write_text("from jobs import app\n@app.task\ndef report(run): pass\n")
    (tmp_path / "jobs.py").write_text(
        "import tickwork\n"
        "app = tickwork.Tickwork('sqlite:///jobs.db', name='shop')\n"
        "if __name__ == '__main__':\n"
        "    import more\n"
        "    app.running().start()\n"
    )
    finished = subprocess.run([sys.executable, "jobs.py"], cwd=tmp_path, text=True, capture_output=True)
    assert '"report" is declared on a second copy of the app' in finished.stderr
    assert "--app jobs:app" in finished.stderr

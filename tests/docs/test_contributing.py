"""The package on the contributing page, installed as pip leaves it, in a real `serve`."""

import tomllib

import pytest

from tests.docs.manual import ROOT, blocks
from tests.support.waiting import wait_until
from tests.support.web_server import Answer, WebServer

PAGE = ROOT / "CONTRIBUTING.md"


def install_package(folder):
    [settings] = blocks(PAGE, "toml")
    project = tomllib.loads(settings.text)["project"]
    metadata = folder / f"{project['name'].replace('-', '_')}-{project['version']}.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    with (metadata / "entry_points.txt").open("w") as file:
        for group, points in project["entry-points"].items():
            print(f"[{group}]", *(f"{name} = {target}" for name, target in points.items()), sep="\n", file=file)
    for block in blocks(PAGE, "python"):
        path = folder / block.text.splitlines()[0].removeprefix("# ")
        path.parent.mkdir(exist_ok=True)
        path.write_text(block.text)


def serve_help_desk(server, tickets):
    def listing(request):
        query = request.query
        if query.get("order") == "newest":
            return Answer(json=tickets[::-1][: int(query["limit"])])
        wanted = [each for each in tickets if each["id"] > int(query["after"]) and each["at"] >= int(query["since"])]
        return Answer(json=wanted[: int(query["limit"])])

    server.route("/api/tickets", listing)
    server.route("/api/replies", lambda request: Answer(201, json={"replied_to": request.json["ticket"]}))


@pytest.mark.one_database
def test_the_example_package_polls_and_replies_through_the_engine(tickwork, tmp_path, monkeypatch):
    install_package(tmp_path / "site")
    [workflow] = blocks(PAGE, "yaml")
    (tmp_path / "desk.yaml").write_text(workflow.text)
    old, new = 1_000, 9_000_000_000_000
    tickets = [{"id": number, "subject": f"No. {number}", "at": at} for number, at in enumerate([old, new, new], 1)]
    with WebServer() as server:
        serve_help_desk(server, tickets)
        monkeypatch.setenv("DESK_TOKEN", "a-token")
        added = tickwork("connection", "add", "desk", "--url", server.url("/api"), "--secret-env", "DESK_TOKEN")
        assert added.code == 0, added.err
        installed = {"PYTHONPATH": str(tmp_path / "site")}
        tickwork.up("serve", "desk.yaml", env=installed)
        sample = tickwork.spawn("trigger", "test", "acknowledge", "new-ticket", env=installed)

        wait_until(lambda: len(tickwork.json("runs", "acknowledge", "--state", "succeeded")) == 2)
        assert sample.wait() == 0 and "No. 3" in sample.log()

    assert [run["result"] for run in tickwork.json("runs", "acknowledge")] == [{"replied_to": 3}, {"replied_to": 2}]
    replies = [request for request in server.requests if request.method == "POST"]
    assert sorted(request.json["text"] for request in replies) == [f'We have received "No. {n}".' for n in (2, 3)]
    assert {request.headers["authorization"] for request in server.requests} == {"Bearer a-token"}
    assert len({request.headers["idempotency-key"] for request in replies}) == 2

"""A real `tickwork serve`, over loopback."""

import re
import socket

import httpx2
import pytest

from tests.support.api import ok
from tests.support.waiting import wait_until

pytestmark = pytest.mark.one_database

WAITER = {"id": "waiter", "steps": [{"shell": "echo begun; until [ -e go ]; do sleep 0.05; done; echo ended"}]}


def test_serve_answers_under_its_sub_path_and_until_it_has_drained(tickwork, tmp_path):
    token = tickwork("token", "create", "ci").out.strip()
    process = tickwork.up("serve", env={"TICKWORK_URL": "https://office.example/jobs/"})
    log = process.log()
    assert log.index("https://office.example/jobs/") < log.index("up on")
    assert log.count("mail is off") == 1
    address = re.search(r"listening on (http://127\.0\.0\.1:\d+)", log)[1]
    headers = {"Authorization": f"Bearer {token}"}
    with httpx2.Client(base_url=address, headers=headers, timeout=45, trust_env=False) as client:
        assert ok(client.get("/healthz")) == ok(client.get("/jobs/healthz"))
        assert ok(client.get("/openapi.json"))["servers"] == [{"url": "/jobs"}]
        ok(
            client.post("/api/v1/workflows", json={**WAITER, "steps": [{**WAITER["steps"][0], "cwd": str(tmp_path)}]}),
            201,
        )
        run = client.post("/jobs/api/v1/workflows/waiter/runs").headers["location"]
        assert run == "/jobs/api/v1/runs/1"

        with client.stream("GET", f"{run}/output/events") as stream:
            lines = stream.iter_lines()
            assert any("begun" in line for line in lines)
            process.terminate()
            wait_until(lambda: "draining" in process.log())
            assert ok(client.get(run))["state"] == "running"
            (tmp_path / "go").touch()
            rest = "\n".join(lines)
    assert "ended" in rest
    assert "event: end" in rest
    assert process.wait(45) == 0
    assert " error " not in process.log()


def test_a_busy_port_stops_serve_before_anything_runs(tickwork, tmp_path):
    (tmp_path / "a.yaml").write_text("{id: a, triggers: [{boot: true}], steps: [{text: x}]}")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        finished = tickwork("serve", tmp_path / "a.yaml", "--port", port)
    assert finished.code == 2
    assert f"port {port} of 127.0.0.1 is in use" in finished.err
    assert tickwork.json("list") == []


def test_a_heartbeat_url_is_checked(tickwork):
    finished = tickwork("serve", "--port", 0, "--heartbeat-url", "monitor")
    assert finished.code == 2
    assert "--heartbeat-url" in finished.err

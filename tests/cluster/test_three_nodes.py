"""Three real nodes on one PostgreSQL. Starting them is most of the cost, so one test takes them through it all."""

import json
import signal
import time
from urllib.request import Request, urlopen

import pytest

from faults.cluster import Cluster
from faults.evidence import millis
from tests.support.smtp import SmtpServer
from tests.support.waiting import wait_until

LEASE = 30
YEAR = 365 * 86400
WORKFLOWS = """\
id: tick
triggers: [{every: 0.2s, overlap: allow, catchup: none}]
steps: [{command: [date, "+%s%3N"]}]
---
id: inbox
collaborators: [john@example.com]
triggers: [{id: in, files: {path: inbox, settle: 100ms}, poll: 200ms, start_from: beginning}]
steps: [{shell: 'cat "$FILE"; ! grep -q bad "$FILE"', env: {FILE: {file: file}}}]
"""


@pytest.fixture
def mail():
    with SmtpServer() as server:
        yield server


@pytest.fixture
def cluster(postgresql_programs, tmp_path, mail):
    (tmp_path / "inbox").mkdir()
    (tmp_path / "all.yaml").write_text(WORKFLOWS)
    with Cluster() as cluster:
        yield cluster.open("postgresql", tmp_path, LEASE, smtp_url=f"smtp://127.0.0.1:{mail.port}")


def runs(cluster, query):
    return cluster.get(f"/runs?limit=500&{query}")["items"]


def wait_for_ticks(cluster):
    since = time.time() * 1000 + 1000
    wait_until(lambda: any(millis(run["due_at"]) > since for run in runs(cluster, "workflow=tick&state=succeeded")))


def read(cluster, node, path):
    with urlopen(Request(f"{node.address}/api/v1{path}", headers=cluster.bearer)) as reply:
        return reply.read()


def test_a_cluster_is_just_more_processes(cluster, mail, tmp_path):
    first, second, survivor = cluster.nodes
    # They start together on an empty database, and two have the wrong year.
    first.clock.set(-YEAR)
    survivor.clock.set(YEAR)
    for node in cluster.nodes:
        node.start()
    pids = [node.process.pid for node in cluster.nodes]
    cluster.sign_in()
    cluster.wait_until_up()
    assert sorted(
        int(each["name"].split(":")[-1]) for each in json.loads(cluster.tickwork("workers", "--json"))
    ) == sorted(pids)

    # They reconnect by themselves.
    cluster.postgresql.kill()
    cluster.postgresql.start()
    wait_until(lambda: all(node.ask("GET", "/healthz") for node in cluster.nodes))
    assert [node.process.pid for node in cluster.nodes] == pids

    # Output and files are readable from any node.
    (tmp_path / "inbox" / "first.txt").write_text("good news\n")
    cluster.tickwork("apply", tmp_path / "all.yaml")
    [run] = wait_until(lambda: runs(cluster, "workflow=inbox&state=succeeded"))
    for node in cluster.nodes:
        assert b"good news" in read(cluster, node, f"/runs/{run['id']}/output")
        assert read(cluster, node, f"/files/{run['variables']['file']['file']}") == b"good news\n"

    # One falls silent, as when its machine loses power, and one is killed. No schedule waits for their leases.
    wait_for_ticks(cluster)
    first.process.send_signal(signal.SIGSTOP)
    wait_for_ticks(cluster)
    second.kill()
    wait_for_ticks(cluster)
    ticks = runs(cluster, "workflow=tick")
    due = sorted(millis(run["due_at"]) for run in ticks)
    assert due == list(range(due[0], due[-1] + 1, 200))
    assert not {"skipped", "missed"} & {run["state"] for run in ticks}
    # By the job's own reading of the true time.
    lateness = [int(run["result"]) - millis(run["due_at"]) for run in ticks if run["state"] == "succeeded"]
    assert 0 <= min(lateness) <= max(lateness) < LEASE * 1000 / 3

    # Whichever is left polls and sends too.
    (tmp_path / "inbox" / "second.txt").write_text("bad news\n")
    [message] = wait_until(lambda: mail.to("john@example.com"))
    assert "inbox" in message.subject
    assert not [crash for node in cluster.nodes for crash in node.crashes]

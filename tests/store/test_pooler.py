"""PostgreSQL through PgBouncer in transaction mode, where a session's prepared statements and LISTEN do not hold."""

import os
import shutil
import socket
import subprocess

import pytest

from tests.support.waiting import free_port, wait_until


@pytest.fixture
def database_url(postgresql):
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin") or pytest.skip("needs pgbouncer")
    postgresql.execute("CREATE DATABASE pooled")
    port, settings = free_port(), postgresql.folder / "pgbouncer.ini"
    settings.write_text(
        f"[databases]\npooled = host=127.0.0.1 port={postgresql.port} user=tickwork\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        "pool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n"
    )
    # PgBouncer refuses to run as root.
    pooler = subprocess.Popen([program, "--quiet", settings], user="nobody" if os.geteuid() == 0 else None)

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_until(is_listening)
    yield f"postgresql://tickwork@127.0.0.1:{port}/pooled"
    pooler.kill()
    pooler.wait()


@pytest.mark.one_database
def test_nodes_migrate_fire_and_work_through_a_pooler(tickwork, tmp_path):
    (folder := tmp_path / "workflows").mkdir()
    (folder / "tick.yaml").write_text("id: tick\ntriggers: [{every: 0.1s, overlap: queue}]\nsteps: [{text: done}]")
    nodes = [tickwork.up("serve", folder, "--slots", "0"), tickwork.up("worker")]
    wait_until(lambda: len(tickwork.json("runs", "--state", "succeeded")) >= 20)
    assert tickwork("run", "tick", "--wait").out == "done\n"
    due_times = [run["due_at"] for run in tickwork.json("runs", "--all") if run["trigger"]]
    assert len(due_times) == len(set(due_times))
    assert not any(" error " in node.log() for node in nodes)

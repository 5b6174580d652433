import multiprocessing
import threading
import time

import pytest
from sqlalchemy import text

from tests.support.postgresql import Postgresql
from tickwork.model.errors import SetupError, StoreUnavailableError
from tickwork.store.database import Database
from tickwork.store.workspaces import add_workspace, all_workspaces


def names(database):
    with database.read() as tx:
        return [each.name for each in all_workspaces(tx)]


def test_a_write_that_raises_leaves_nothing_and_calls_nobody(rig):
    called = []
    with pytest.raises(RuntimeError), rig.database.write() as tx:
        add_workspace(tx, "half")
        tx.after_commit(lambda: called.append(True))
        raise RuntimeError
    assert (names(rig.database), called) == (["default"], [])


def test_a_hint_wakes_a_listener_on_another_connection(rig):
    other, woken = Database(rig.url), threading.Event()
    stop = other.backend.listen(woken.set)
    if other.backend.file is None:
        # PostgreSQL's listener looks once as soon as it listens.
        assert woken.wait(30)
        woken.clear()
    with rig.database.write() as tx:
        tx.hint()
    assert woken.wait(30)
    stop()
    other.close()


def test_sqlite_syncs_every_commit_and_keeps_its_file_private(tmp_path):
    database = Database(f"sqlite:///{tmp_path}/new.db")
    with database.read() as tx:
        pragmas = [tx.execute(text(f"PRAGMA {name}")).scalar() for name in ("synchronous", "journal_mode")]
        version = tx.execute(text("SELECT sqlite_version()")).scalar()
    assert pragmas == [2, "wal"]
    assert tuple(map(int, version.split("."))) >= (3, 51, 3)
    assert (tmp_path / "new.db").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "url", ["tickwork.db", "mysql://u:hunter2@h/d", "sqlite://", "sqlite:///:memory:", "sqlite://a.db"]
)
def test_a_url_that_names_no_durable_database_is_refused(url):
    with pytest.raises(SetupError, match="sqlite:///") as refusal:
        names(Database(url))
    assert "hunter2" not in str(refusal.value)


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    (path := tmp_path / "notes.txt").write_text("my notes\n" * 100)
    with pytest.raises(StoreUnavailableError, match=r"notes\.txt: file is not a database"):
        names(Database(f"sqlite:///{path}"))
    assert path.read_text() == "my notes\n" * 100


def test_postgresql_gives_the_time_and_is_found_again_after_a_restart(postgresql_programs, monkeypatch):
    server = Postgresql(postgresql_programs)
    try:
        database = Database(server.url())
        true_now = time.time_ns() // 1_000_000
        with monkeypatch.context() as patch:
            patch.setattr(time, "time_ns", lambda: 0)
            patch.setattr(time, "time", lambda: 0)
            assert 0 <= database.clock.now() - true_now + 1000 < 60_000
        server.stop()
        with pytest.raises(StoreUnavailableError, match="PostgreSQL"):
            names(database)
        server.start()
        assert names(database) == ["default"]
        # Also when nothing saw the outage, and the idle connections are dead.
        monkeypatch.setattr("tickwork.store.backends.postgresql._CLOCK_SYNC_SECONDS", 3600)
        server.stop()
        server.start()
        assert names(database) == ["default"]
        database.close()
    finally:
        server.remove()


def test_a_process_forked_beside_a_write_can_write(rig):
    writing = threading.Event()

    def write_slowly():
        with rig.database.write() as tx:
            add_workspace(tx, "parent")
            writing.set()
            time.sleep(0.2)

    (thread := threading.Thread(target=write_slowly)).start()
    writing.wait()
    child = multiprocessing.get_context("fork").Process(
        target=rig.database.transact, args=(lambda tx: add_workspace(tx, "child"),)
    )
    child.start()
    child.join()
    thread.join()
    assert names(rig.database) == ["child", "default", "parent"]


def test_a_brief_transaction_that_stalls_is_taken_again_with_more_time(rig):
    def stall(tx):
        add_workspace(tx, "slow")
        time.sleep(1.2)

    rig.database.transact(stall, brief=True)
    assert names(rig.database) == ["default", "slow"]

import shutil
import socket
from contextlib import closing
from dataclasses import replace

import pytest
from sqlalchemy import text

from tests.support.databases import RELEASED, contents, empty_url  # noqa: F401
from tests.support.rig import Rig
from tests.support.triggers import Polled
from tests.support.web_server import WebServer
from tickwork.engine.boot import Boot, BootWatch
from tickwork.engine.polling.poller import Poller
from tickwork.model.errors import ConflictError, ForbiddenError, InvalidInputError, SetupError
from tickwork.operations.backups import back_up, copy_database, restore, resume_after_restore
from tickwork.operations.connections import save_connection
from tickwork.operations.doctor import examine
from tickwork.operations.views import moment
from tickwork.operations.webhooks import receive_delivery, webhook_address
from tickwork.operations.workflows import get_workflow, pause_workflow, resume_workflow
from tickwork.store import copying
from tickwork.store.alert_deliveries import has_due_deliveries
from tickwork.store.alert_records import Channel
from tickwork.store.pruning import delete_runs

# ruff: noqa: F811

one_database = pytest.mark.one_database
into_postgresql = pytest.mark.parametrize("empty_url", ["into-postgresql"], indirect=True)
JOB = "{id: job, steps: [{text: hi}]}"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "back up?#%41.db"


@pytest.fixture
def new(rig, empty_url, tmp_path):
    with closing(Rig(empty_url, tmp_path)) as new:
        new.clock.advance(3600)
        yield new


@pytest.fixture
def shop(rig):
    with WebServer() as server:
        yield Polled(rig, server)


def poll(rig):
    rig.clock.advance(60)
    rig.service(rig.node(slots=0), Poller).settle()
    return [run.variables["id"] for run in rig.runs("shop") if run.state != "skipped"]


def test_a_backup_is_of_one_moment_and_holds_up_no_writer(rig, file, monkeypatch):
    rig.apply(JOB)
    rig.start("job", key="before")
    write = copying._write

    def write_while_work_goes_on(tx, table, rows):
        rig.start("job", key=table.name)
        return write(tx, table, rows)

    monkeypatch.setattr(copying, "_write", write_while_work_goes_on)
    done = back_up(rig.caller, file)
    assert (done.rows["runs"], done.rows["run_keys"]) == (1, 1) and len(rig.runs()) > 30
    assert file.stat().st_mode & 0o777 == 0o600


def test_a_backup_that_fails_leaves_the_last_one(rig, file, monkeypatch):
    rig.apply(JOB)
    back_up(rig.caller, file)
    back_up(rig.caller, file)
    before = file.read_bytes(), set(file.parent.iterdir())

    def fail(tx, table, rows):
        next(iter(rows), None)
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(copying, "_write", fail)
    with pytest.raises(SetupError, match="No space left"):
        back_up(rig.caller, file)
    assert (file.read_bytes(), set(file.parent.iterdir())) == before
    assert rig.start("job")


@one_database
def test_a_backup_replaces_nothing_but_a_backup(rig, file, tmp_path):
    with pytest.raises(ConflictError, match="is empty"):
        back_up(rig.caller, file)
    assert not file.exists()
    rig.apply(JOB)
    for other in (rig.database.backend.file, rig.folder / "workflows.yaml", tmp_path):
        with pytest.raises(ConflictError, match="not a Tickwork backup"):
            back_up(rig.caller, other)
    with pytest.raises(SetupError, match="cannot be written"):
        back_up(rig.caller, tmp_path / "missing" / "backup.db")
    with pytest.raises(ForbiddenError):
        back_up(replace(rig.caller, is_administrator=False), file)


@one_database
def test_a_restored_copy_repeats_nothing_before_or_after_its_resume(rig, new, file):
    rig.apply("""
        {id: job, retries: 3, triggers: [{every: 1m, catchup: all}, {boot: true}], steps: [{shell: sleep 60}]}
        ---
        {id: flaky, retries: 3, collaborators: [ana@example.com], steps: [{text: "{{ missing }}"}]}
        ---
        {id: broken, collaborators: [ana@example.com], steps: [{text: "{{ missing }}"}]}
        ---
        {id: plain, steps: [{text: hi}]}
        ---
        {id: resting, steps: [{text: hi}]}
    """)
    pause_workflow(rig.caller, "resting")
    retrying, _ = rig.start("flaky"), rig.start("broken")
    (node := rig.node()).settle()
    running = rig.start("job")
    node.settle(attempts=False)
    waiting, later = rig.start("plain"), rig.start("plain", at=rig.clock.now() + 3_610_000)
    back_up(rig.caller, file)

    done = restore(new.caller, file)
    assert (done.paused_workflows, done.held_runs) == (4, 1)
    assert [(each.workflow, each.state, each.runs) for each in done.given_up] == [
        ("job", "lost", [running]),
        ("flaky", "cancelled", [retrying]),
        ("plain", "cancelled", [waiting]),
    ]
    node = new.node()
    new.run_for(20, node, step=10)
    assert new.run(later).attempt == 0
    assert dict(resume_after_restore(new.caller)) == {"workflows": 4, "runs": 1}
    watch = new.service(node, BootWatch)
    watch.read_boot = lambda: Boot("since-the-backup", socket.gethostname(), 1800)
    watch.step()
    new.run_for(20, node, step=10)
    ends = [(new.run(each).state, new.run(each).attempt) for each in (retrying, running, waiting, later)]
    assert ends == [("cancelled", 1), ("lost", 1), ("cancelled", 0), ("succeeded", 1)]
    assert new.history("job") == [("lost", 0, 1), ("skipped", 60, 60)]
    assert get_workflow(new.caller, "resting").paused_by == "tester"
    with new.database.read() as tx:
        assert done.unsent_alerts == 1 and not has_due_deliveries(tx, Channel.MAIL)
    new.run_for(20, node, step=20, attempts=False)
    assert new.history("job")[-1] == ("running", 3660, 1)
    assert dict(resume_after_restore(new.caller)) == {"workflows": 0, "runs": 0}


@one_database
@into_postgresql
@pytest.mark.parametrize(("redo", "started"), [(False, [1, 3]), (True, [1, 2, 3])])
def test_items_since_the_backup_start_runs_only_when_that_is_asked_for(rig, shop, new, file, redo, started):
    shop.save()
    shop.add(1)
    shop.poll()
    back_up(rig.caller, file)
    shop.add(2)
    passed_over = restore(new.caller, file, redo=redo).passed_over
    told = [(each.trigger, each.since) for each in passed_over]
    assert told == [(gap.trigger, gap.due_at) for gap in new.runs() if gap.state == "skipped"]
    assert told == ([] if redo else [("orders", moment(rig.clock.now()))])
    assert poll(new) == [1]
    resume_after_restore(new.caller)
    poll(new)
    shop.add(3)
    assert sorted(poll(new)) == started
    assert sorted(run.state for run in new.runs())[:2] == (["waiting"] * 2 if redo else ["cancelled", "skipped"])


@one_database
@into_postgresql
def test_a_delivery_that_was_about_to_be_released_is_not_run(rig, new, file):
    rig.apply("{id: job, triggers: [{id: push, webhook: {}}], steps: [{text: hi}]}")
    secret = webhook_address(rig.caller, "job", "push").url.rpartition("/")[2]
    pause_workflow(rig.caller, "job")
    receive_delivery(rig.installation, secret, {}, {}, b'{"n": 1}')
    resume_workflow(rig.caller, "job")
    back_up(rig.caller, file)
    assert "is not here" in restore(new.caller, file).key_problem
    assert receive_delivery(new.installation, secret, {}, {}, b'{"n": 2}').status == "held"
    resume_after_restore(new.caller)
    new.service(new.node(slots=0), Poller).settle()
    assert [(run.state, run.variables["n"]) for run in new.runs()] == [("cancelled", 1), ("waiting", 2)]


@one_database
@into_postgresql
def test_runs_that_are_set_aside_are_never_forgotten(rig, new, file):
    rig.apply(JOB + "\n---\n{id: gone, steps: [{text: hi}]}")
    kept, gone = (rig.start(name, at=rig.clock.now() + 86_400_000) for name in ("job", "gone"))
    back_up(rig.caller, file)
    restore(new.caller, file)
    new.apply(JOB, prune=True)
    assert any(each.text.endswith("runs 2") for each in examine(new.installation))
    assert resume_after_restore(new.caller).runs == 1
    assert new.run(kept).state == "waiting" and "was retired" in new.run(gone).reason
    assert not any("restore" in each.text for each in examine(new.installation) if each.check == "scheduler")


@one_database
def test_a_run_that_is_set_aside_outlives_pruning_and_goes_on_with_its_workflow(rig, new, file):
    rig.apply(JOB)
    later = rig.start("job", at=rig.clock.now() + 86_400_000)
    back_up(rig.caller, file)
    restore(new.caller, file)
    assert new.database.transact(lambda tx: delete_runs(tx, [later])) == 0
    resume_workflow(new.caller, "job")
    assert new.run(later).state == "waiting"


def test_a_new_database_is_empty_until_anything_is_kept_in_it(rig):
    with rig.database.read() as tx:
        assert copying.is_empty(tx)
    pause_workflow(rig.caller, "video-project")
    with rig.database.read() as tx:
        assert not copying.is_empty(tx)


def test_a_restore_refuses_bad_files_and_a_database_in_use(rig, file, tmp_path):
    shutil.copy(RELEASED[-1], file)
    whole, bad = file.read_bytes(), tmp_path / "bad"
    for content in (b"", b"id: job\n" * 100, whole[: len(whole) // 2], whole[:-8192] + b"\xff" * 8192):
        bad.write_bytes(content)
        with pytest.raises(InvalidInputError, match="backup"):
            restore(rig.caller, bad)
    bad.write_bytes(whole)
    with closing(Rig(f"sqlite:///{bad}", tmp_path)) as later, later.database.write() as tx:
        tx.execute(text("UPDATE tickwork_schema SET version_num = '9999'"))
    with pytest.raises(SetupError, match="upgrade Tickwork"):
        restore(rig.caller, bad)
    rig.apply(JOB)
    before = contents(rig.database)
    with pytest.raises(ConflictError, match="not empty"):
        restore(rig.caller, file)
    assert contents(rig.database) == before and file.read_bytes() == whole


def test_a_copy_keeps_positions_seen_keys_the_key_and_the_count_of_ids(rig, shop, new):
    rig.apply("{id: job, triggers: [{every: 30m, catchup: all}], steps: [{text: hi}]}", "job.yaml")
    save_connection(rig.caller, "billing", secret="hush")
    shop.save()
    shop.add(1)
    shop.poll()
    pruned = rig.start("job")
    rig.database.transact(lambda tx: tx.execute(text(f"UPDATE runs SET stage = NULL WHERE id = {pruned}")))
    rig.database.transact(lambda tx: delete_runs(tx, [pruned]))
    rig.run_for(1, shop.node)
    with pytest.raises(ConflictError, match="nodes are up"):
        copy_database(rig.caller, new.installation)
    rig.stop(shop.node)
    copy_database(rig.caller, new.installation)
    shop.add(2)
    assert poll(new) == [1, 2]
    assert new.history("job") == [("waiting", 1800, 1), ("waiting", 3600, 1)]
    assert min(run.id for run in new.runs("job")) > pruned
    assert new.installation.vault.connections_of(1).get("billing").secret == "hush"
    with pytest.raises(ConflictError, match="not empty"):
        copy_database(rig.caller, new.installation)

"""Who is taken for lost, who is not, and what a late or cut-off worker may still do."""

import pytest

from tests.support.waiting import wait_until
from tickwork.model.errors import StoreUnavailableError
from tickwork.operations.workers import list_workers

HELD = "id: job\nsteps: [{task: hold}]\n"
LEASE = 30


def test_a_silent_workers_run_is_lost_after_a_lease_and_its_schedule_goes_on(rig, holder):
    rig.apply(HELD + "triggers: [{every: 10s}]")
    rig.run_for(10, holder.node(), attempts=False)
    watcher = holder.node()
    rig.run_for(LEASE - 2, watcher, step=2, attempts=False)
    assert holder.states() == ["running", "skipped"]
    rig.run_for(12, watcher, step=2, attempts=False)
    assert holder.states() == ["lost", "skipped", "running", "skipped"]
    assert "stopped answering" in rig.runs()[0].reason
    assert [worker.id for worker in list_workers(rig.caller)] == [watcher.id]


def test_a_lost_run_makes_room_under_its_limit(rig, holder):
    rig.apply(HELD + "concurrency: 1")
    rig.start("job"), rig.start("job")
    holder.node()
    rig.run_for(LEASE + 2, holder.node(), step=2, attempts=False)
    assert holder.states() == ["lost", "running"]


@pytest.mark.parametrize(("how", "seconds"), [("advance", 3600), ("jump", 3600), ("jump", -3600)])
def test_an_outage_a_suspend_or_a_stepped_clock_loses_nobody(rig, holder, how, seconds):
    rig.apply(HELD)
    run_id = rig.start("job")
    worker, watcher = holder.node(), holder.node()
    getattr(rig.clock, how)(seconds)
    rig.run_for(10, watcher, step=2, attempts=False)
    rig.run_for(LEASE + 10, watcher, worker, step=2, attempts=False)
    holder.end(worker, run_id)
    assert [each.state for each in rig.run(run_id).attempts] == ["succeeded"]


def test_a_late_worker_reports_a_run_that_nothing_has_followed_and_works_on(rig, holder):
    rig.apply(HELD)
    run_id = rig.start("job")
    late = holder.node()
    rig.run_for(LEASE + 2, rig.node(slots=0), step=2)
    assert rig.run(run_id).state == "lost"
    holder.release(run_id)
    late.settle()
    assert (rig.run(run_id).state, rig.run(run_id).result) == ("succeeded", "done")
    again = rig.start("job")
    late.settle(attempts=False)
    assert rig.run(again).state == "running"


def test_a_late_worker_cannot_overwrite_the_retry(rig, holder):
    rig.apply(HELD + "retries: 1\nretry_delay: 1s")
    run_id = rig.start("job")
    late = holder.node()
    holder.release(run_id, "stale")
    wait_until(lambda: late._executor.ended)
    rig.run_for(LEASE + 4, other := holder.node(), step=2, attempts=False)
    late.settle()
    assert (rig.run(run_id).state, rig.run(run_id).attempt) == ("running", 2)
    holder.end(other, run_id, "fresh")
    assert rig.run(run_id).result == "fresh"


def test_a_cut_off_worker_stops_only_what_another_node_could_repeat_or_run_beside(rig, holder):
    rig.configure(lease=3)
    rig.apply(
        "---\n".join(
            f"id: {name}\n{more}\nsteps: [{{task: hold}}]\n"
            for name, more in [("plain", ""), ("retried", "retries: 1"), ("limited", "concurrency: 1")]
        )
    )
    plain, retried, limited = (rig.start(name) for name in ("plain", "retried", "limited"))
    node = holder.node()
    rig.clock.advance(2.1)
    wait_until(lambda: len(node._executor.ended) == 2)
    node.settle(attempts=False)
    assert [rig.run(each).attempts[0].state for each in (plain, retried, limited)] == ["running", "lost", "lost"]
    assert "lost touch" in rig.run(limited).reason


def test_a_heartbeat_after_a_break_in_the_lease_does_not_let_an_exclusive_attempt_go_on(rig, holder):
    rig.apply("id: job\nconcurrency: 1\nsteps: [{task: hold}, {task: hold}]")
    run_id = rig.start("job")
    node = holder.node()
    wait_until(lambda: holder.calls)
    rig.clock.advance(LEASE * 0.9)
    node.settle(attempts=False)
    holder.release(run_id)
    node.settle()
    assert (rig.run(run_id).state, len(holder.calls)) == ("lost", 1)


def test_a_claim_whose_commit_went_through_unseen_is_given_back(rig, holder, monkeypatch):
    rig.apply(HELD)
    node = holder.node()
    run_id = rig.start("job")
    commit = rig.database.backend.commit

    def commit_and_lose_the_answer(cursor, hint):
        commit(cursor, hint)
        raise StoreUnavailableError("the connection was cut")

    with monkeypatch.context() as patch, pytest.raises(StoreUnavailableError):
        patch.setattr(rig.database.backend, "commit", commit_and_lose_the_answer)
        node.step()
    assert (rig.run(run_id).state, holder.calls) == ("running", [])
    holder.release(run_id)
    node.settle()
    assert (rig.run(run_id).state, holder.calls) == ("succeeded", [(run_id, 1)])

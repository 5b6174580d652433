"""The queue, slots and labels, retries, and stopping."""

import pytest
from sqlalchemy import text

from tests.support.processes import is_alive
from tests.support.waiting import wait_until
from tickwork.engine.options import Watcher
from tickwork.model.errors import ConflictError
from tickwork.model.runs import RunState
from tickwork.operations.runs import cancel_run, list_queue, retry_run

HELD = "id: job\nsteps: [{task: hold}]\n"


def test_a_run_with_no_free_slot_waits_says_why_and_starts_when_one_frees(rig, holder):
    rig.apply(HELD)
    first, second, third = (rig.start("job") for _ in range(3))
    assert rig.run(first).reason == "waits for a worker: no worker with the task hold loaded is up"
    node = holder.node(slots=1)
    assert rig.run(third).reason == "waits for a free slot: 1 of 1 busy, place 2 in the queue"
    holder.end(node, first)
    assert holder.states() == ["succeeded", "running", "waiting"]
    assert [(run.id, run.place) for run in list_queue(rig.caller).items] == [(third, 1)]
    assert rig.run(second).attempt == 1


def test_higher_priority_goes_first_then_the_earlier_due_time_whatever_the_labels(rig, holder):
    rig.apply(HELD + "---\nid: urgent\npriority: 5\nlabels: [gpu]\nsteps: [{task: hold}]")
    now = rig.clock.now()
    later, earlier, urgent = rig.start("job", at=now - 1), rig.start("job", at=now - 2), rig.start("urgent")
    for run_id in (later, earlier, urgent):
        holder.release(run_id)
    holder.node(slots=1, labels=["gpu"]).settle()
    assert [run_id for run_id, _ in holder.calls] == [urgent, earlier, later]


def test_only_a_worker_with_all_the_labels_claims_a_run(rig):
    rig.apply("id: job\nlabels: [tokyo, gpu]\nsteps: [{text: done}]")
    run_id = rig.start("job")
    rig.node(labels=["tokyo"]).settle()
    assert rig.run(run_id).reason == "waits for a worker: no worker with the labels gpu, tokyo is up"
    rig.node(labels=["gpu", "tokyo", "ssd"]).settle()
    assert rig.run(run_id).state == "succeeded"


def test_a_worker_passes_over_a_task_that_it_has_not_loaded(rig, holder):
    rig.apply(HELD + "---\nid: other\nsteps: [{task: unknown}]")
    other, job = rig.start("other"), rig.start("job")
    holder.node()
    assert (rig.run(other).waits_for, rig.run(job).state) == ("worker", "running")


def test_mending_a_label_frees_the_runs_that_wait_for_it(rig):
    rig.apply("id: job\nlabels: [tokio]\nsteps: [{text: old}]")
    run_id = rig.start("job")
    rig.apply("id: job\nlabels: [tokyo]\nsteps: [{text: new}]")
    rig.node(labels=["tokyo"]).settle()
    assert rig.run(run_id).result == "new"


def test_a_delayed_run_waits_for_its_time(rig):
    rig.apply("id: job\nsteps: [{text: done}]")
    run_id = rig.start("job", at=rig.clock.now() + 3000)
    rig.run_for(2, node := rig.node())
    assert rig.run(run_id).waits_for == "time"
    rig.run_for(1, node)
    assert rig.run(run_id).state == "succeeded"


def test_a_failed_run_is_not_repeated_by_default(rig):
    rig.apply("id: job\nsteps: [{shell: 'echo broken >&2; exit 3'}]")
    run_id = rig.start("job")
    rig.run_for(60, rig.node(), step=10)
    run = rig.run(run_id)
    assert (run.state, run.attempt, run.reason) == ("failed", 1, "exit status 3: broken")


def test_retries_back_off_and_run_out(rig):
    rig.apply("id: job\nretries: 2\nretry_delay: 2s\nsteps: [{text: '{{ missing }}'}]")
    run_id = rig.start("job")
    (node := rig.node()).settle()
    assert rig.run(run_id).waits_for == "retry"
    rig.run_for(20, node)
    run = rig.run(run_id)
    assert run.state == "failed"
    assert [(each.started_at - run.due_at).seconds for each in run.attempts] == [0, 2, 6]
    assert all("missing" in each.reason for each in run.attempts)


def test_a_retry_resumes_at_the_failed_step_on_its_first_definition_with_the_same_key(rig):
    definition = """
        id: job
        retries: 1
        steps:
          - {id: first, shell: 'echo "$KEY" >> ledger; echo one', env: {KEY: "{{ run.key }}"}}
          - {shell: 'echo "$KEY" >> ledger; test -e flag', env: {KEY: "{{ run.key }}"}}
          - text: "{{ steps.first.result }} VERSION"
    """
    rig.apply(definition)
    run_id = rig.start("job")
    (node := rig.node()).settle()
    rig.apply(definition.replace("VERSION", "edited"))
    (rig.folder / "flag").touch()
    rig.run_for(10, node, step=10)
    run = rig.run(run_id)
    assert (run.state, run.attempt, run.result) == ("succeeded", 2, "one VERSION")
    assert (rig.folder / "ledger").read_text().split() == [run.key] * 3


def test_retrying_by_hand_gives_one_more_attempt_or_a_fresh_run(rig):
    rig.apply("id: job\nsteps: [{text: '{{ name }} {{ missing }}'}]")
    run_id = rig.start("job", {"name": "Ada"})
    (node := rig.node()).settle()
    rig.apply("id: job\nsteps: [{text: '{{ name }}'}]")
    retry_run(rig.caller, run_id)
    node.settle()
    fresh = retry_run(rig.caller, run_id, fresh=True).id
    node.settle()
    assert [each.state for each in rig.run(run_id).attempts] == ["failed", "failed"]
    assert rig.run(fresh).result == "Ada"
    with pytest.raises(ConflictError, match="succeeded"):
        retry_run(rig.caller, fresh)


@pytest.mark.parametrize(
    ("how", "child"), [("timed_out", "sleep"), ("cancelled", "sleep"), ("timed_out", "setsid sleep")]
)
def test_a_timeout_or_a_cancel_ends_the_whole_process_group(rig, how, child):
    rig.apply(f"""
        id: job
        timeout: {"1.5s" if how == "timed_out" else "1h"}
        steps: [{{shell: '{child} 300 & echo $! > pid.new; mv pid.new pid; wait'}}]
    """)
    run_id = rig.start("job")
    node = rig.node()
    wait_until((rig.folder / "pid").exists)
    if how == "cancelled":
        assert cancel_run(rig.caller, run_id).reason == "stopping: cancelled by tester"
    node.settle()
    assert rig.run(run_id).state == how
    assert not is_alive(int((rig.folder / "pid").read_text()))


def test_a_cancel_that_meets_a_failure_prevents_the_retry(rig, holder):
    rig.apply(HELD + "retries: 3")
    run_id = rig.start("job")
    node = holder.node()
    holder.release(run_id, RuntimeError("no"))
    wait_until(lambda: node._executor.ended)
    cancel_run(rig.caller, run_id)
    rig.run_for(60, node, step=10)
    assert (rig.run(run_id).state, holder.calls) == ("failed", [(run_id, 1)])


def test_a_draining_node_finishes_its_runs_and_claims_no_more(rig, holder):
    rig.apply(HELD)
    first, second = rig.start("job"), rig.start("job")
    node = holder.node(slots=1)
    node.drain()
    holder.end(node, first)
    assert (rig.run(first).state, rig.run(second).waits_for) == ("succeeded", "worker")


def test_an_aborted_attempt_is_lost_and_retried_if_retries_remain(rig, holder):
    rig.apply(HELD + "retries: 1")
    run_id = rig.start("job")
    rig.stop(holder.node())
    assert [each.state for each in rig.run(run_id).attempts] == ["lost"]
    rig.run_for(10, holder.node(), step=10, attempts=False)
    assert (rig.run(run_id).state, rig.run(run_id).attempt) == ("running", 2)


def test_a_result_that_the_database_refuses_fails_only_its_own_run(rig, holder):
    rig.apply(HELD)
    refusal = "CREATE UNIQUE INDEX refuses ON runs (result) WHERE result = '\"twin\"'"
    with rig.database.write() as tx:
        tx.execute(text(refusal))
    ids = [rig.start("job") for _ in range(3)]
    node = holder.node()
    for run_id, result in zip(ids, ["twin", "twin", "fine"], strict=True):
        holder.release(run_id, result)
    wait_until(lambda: len(node._executor.ended) == 3)
    node.settle()
    assert sorted(holder.states()) == ["failed", "succeeded", "succeeded"]
    assert rig.run(ids[2]).result == "fine"
    assert "could not be stored" in rig.runs(state=RunState.FAILED)[0].reason


def test_a_watcher_that_raises_stops_no_run(rig, caplog):
    class Broken(Watcher):
        def triggers_fired(self, *_):
            raise RuntimeError("broken")

        attempts_started = attempts_ended = triggers_fired

    rig.apply("id: job\ntriggers: [{every: 1s}]\nsteps: [{text: done}]")
    rig.run_for(2, rig.node(watchers=[Broken()]))
    assert [run.state for run in rig.runs()] == ["succeeded"] * 2
    assert "Broken failed" in caplog.text

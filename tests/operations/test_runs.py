import pytest

from tests.support.holding import Holder
from tickwork.engine.waiting import explain_waits
from tickwork.model.runs import RunState
from tickwork.operations.runs import cancel_run, list_runs, retry_run


@pytest.mark.parametrize(
    ("wanted", "count"),
    [
        ({}, 21),
        ({"workflow": "good"}, 7),
        ({"workflow": "good", "trigger": "tick"}, 7),
        ({"workflow": "good", "trigger": "tick", "state": RunState.FAILED}, 0),
        ({"state": RunState.FAILED}, 7),
        ({"state": RunState.SUCCEEDED}, 7),
        ({"state": RunState.WAITING}, 7),
        ({"workflow": "good", "state": RunState.FAILED}, 0),
    ],
)
def test_paging_gives_every_matching_run_once_newest_first(rig, wanted, count):
    tick = "triggers: [{id: tick, every: 1s, overlap: allow}]"
    rig.apply(
        f"id: good\n{tick}\nsteps: [{{text: x}}]\n---\n"
        f"id: bad\n{tick}\nsteps: [{{text: '{{{{ missing }}}}'}}]\n---\n"
        f"id: stuck\n{tick}\nlabels: [absent]\nsteps: [{{text: x}}]\n"
    )
    rig.run_for(7, rig.node())
    ids, cursor = [], None
    while True:
        page = list_runs(rig.caller, cursor, 3, **wanted)
        ids += [run.id for run in page.items]
        if (cursor := page.next) is None:
            break
    assert (len(ids), ids) == (count, sorted(set(ids), reverse=True))


def test_a_fresh_retry_does_not_run_beside_its_schedules_next_run(rig):
    holder = Holder(rig)
    rig.apply("{id: job, triggers: [{every: 1s}], steps: [{task: hold}]}")
    rig.run_for(1, node := holder.node(), attempts=False)
    holder.end(node, failed := rig.runs()[0].id, RuntimeError("no"))
    rig.run_for(1, node, attempts=False)
    running = rig.runs()[1].id
    again = retry_run(rig.caller, failed, fresh=True)
    assert again.waits_for == "overlap"
    holder.end(node, running)
    holder.end(node, again.id)
    assert retry_run(rig.caller, failed, fresh=True).waits_for == "slot"


def test_a_retried_run_that_never_began_takes_todays_labels_with_todays_steps(rig):
    rig.apply("{id: job, steps: [{text: anywhere}]}")
    cancel_run(rig.caller, run_id := rig.start("job"))
    rig.apply("{id: job, labels: [vault], steps: [{text: only there}]}")
    retry_run(rig.caller, run_id)
    rig.run_for(1, rig.node())
    assert rig.run(run_id).reason == "waits for a worker: no worker with the label vault is up"


def test_places_are_the_same_on_any_page_and_end_where_counting_does(rig, monkeypatch):
    monkeypatch.setattr("tickwork.store.history.MAX_COUNTED_PLACE", 4)
    rig.apply("id: slow\nsteps: [{text: x}]\n---\nid: urgent\npriority: 1\nsteps: [{text: x}]")
    queued = [rig.start(name) for name in ("slow", "urgent", "slow", "slow", "urgent", "slow")]
    assert [rig.run(each).place for each in queued] == [3, 1, 4, None, 2, None]
    assert [run.place for run in rig.runs("slow")] == [3, 4, None, None]


def test_a_run_that_is_claimed_while_it_is_looked_at_is_shown_as_it_was(rig, monkeypatch):
    rig.apply("id: job\nsteps: [{text: x}]")
    node = rig.node()
    run_id = rig.start("job")

    def claim_then_explain(tx, runs):
        node.settle()
        return explain_waits(tx, runs)

    monkeypatch.setattr("tickwork.operations.run_views.explain_waits", claim_then_explain)
    assert rig.run(run_id).reason == "waits for a free slot: 0 of 16 busy, place 1 in the queue"

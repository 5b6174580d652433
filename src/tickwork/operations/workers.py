"""The nodes that are up."""

from tickwork.engine.waiting import Explainer
from tickwork.model.nodes import NodeState
from tickwork.operations.caller import Caller
from tickwork.operations.views import Moment, View, moment
from tickwork.store.history import StoredRun
from tickwork.store.nodes import busy_slots, live_nodes


class WorkerView(View):
    id: int
    name: str
    state: NodeState
    slots: int
    busy: int
    labels: list[str]
    fires_schedules: bool
    started_at: Moment
    seen_at: Moment


def list_workers(caller: Caller) -> list[WorkerView]:
    with caller.database.read() as tx:
        nodes, busy = live_nodes(tx), busy_slots(tx)
    return [
        WorkerView(
            id=node.id,
            name=node.name,
            state=NodeState(node.state),
            slots=node.slots,
            busy=busy.get(node.id, 0),
            labels=node.labels,
            fires_schedules=node.awake_since is not None,
            started_at=moment(node.started_at),
            seen_at=moment(node.seen_at),
        )
        for node in nodes
    ]


def has_worker(caller: Caller, run: StoredRun) -> bool:
    """Whether a worker that can execute the run is up."""
    with caller.database.read() as tx:
        return bool(Explainer(tx).workers_for(run))

"""The nodes that are up, and draining them."""

from tickwork.engine.waiting import Explainer
from tickwork.model.errors import NotFoundError
from tickwork.model.nodes import NodeState
from tickwork.model.values import storable
from tickwork.operations.caller import Caller
from tickwork.operations.views import Moment, View, moment
from tickwork.store.history import StoredRun
from tickwork.store.nodes import busy_slots, live_nodes, mark_draining
from tickwork.store.transaction import Transaction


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
            fires_schedules=node.fires_schedules,
            started_at=moment(node.started_at),
            seen_at=moment(node.seen_at),
        )
        for node in nodes
    ]


def has_worker(caller: Caller, run: StoredRun) -> bool:
    """Whether a worker that can execute the run is up."""
    with caller.database.read() as tx:
        return bool(Explainer(tx).workers_for(run))


def drain_worker(caller: Caller, name: str) -> list[WorkerView]:
    """Have a node finish what it runs and exit. `name` is its id, its name, or a host for all the nodes there."""
    caller.require_administrator()

    def work(tx: Transaction) -> set[int]:
        up = live_nodes(tx)
        if not (named := [node for node in up if name in (str(node.id), node.name, node.host)]):
            known = ", ".join(node.name for node in up[:20]) or "none"
            raise NotFoundError(f'no worker "{storable(name[:100])}" is up; those that are: {known}')
        for node in named:
            mark_draining(tx, node.id)
            caller.audit(tx, "worker.drain", node.name)
        return {node.id for node in named}

    draining = caller.database.transact(work)
    return [worker for worker in list_workers(caller) if worker.id in draining]

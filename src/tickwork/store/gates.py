"""Gates: overlap and concurrency as one mechanism.

A blocked run is parked at a stage that claims never read. Whoever parks a run, or takes one out of a gate, then calls
`admit` under the gate lock, so whichever of two such transactions commits last sees the other's work.
"""

from collections.abc import Callable, Collection, Iterable
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, Integer, bindparam, case, func, select, update

from tickwork.model.runs import Stage
from tickwork.store.sql import Batch, Prepared, at_stage, constant
from tickwork.store.tables.runs import runs
from tickwork.store.transaction import Transaction

# Where a run goes once it is due and nothing of its own schedule is in its way.
TOWARDS_LIMIT = case((runs.c.limit_gate.is_(None), constant(Stage.READY)), else_=constant(Stage.BEHIND_LIMIT))


def lock_gates(tx: Transaction) -> None:
    """One lock for all gates and schedule positions. A batch would need most of any finer set anyway."""
    tx.lock("gates")


class _Gate:
    def __init__(
        self,
        column: str,
        parked: Stage,
        order: tuple[str, ...],
        capacity: Callable[[Any], ColumnElement[int]],
        onward: ColumnElement[int],
    ) -> None:
        keys = Batch(key=runs.c[column].type)
        queued, holder, ids = runs.alias("queued"), runs.alias("holder"), Batch(id=BigInteger)
        in_order = [queued.c[name] for name in order]
        head = select(queued.c.id).where(queued.c[column] == keys["key"], at_stage(parked, queued)).order_by(*in_order)
        holders = select(func.count()).where(holder.c[column] == keys["key"], holder.c.stage > constant(parked))
        self._heads = Prepared(
            keys.select(keys["key"], runs.c.id, capacity(runs), holders.correlate(keys.table).scalar_subquery()).join(
                runs, runs.c.id == head.limit(1).correlate(keys.table).scalar_subquery()
            )
        )
        self._queue = Prepared(
            select(queued.c.id, capacity(queued))
            .where(queued.c[column] == bindparam("key"), at_stage(parked, queued))
            .order_by(*in_order)
            .limit(bindparam("most", type_=Integer))
        )
        self._promote = Prepared(
            update(runs)
            # This keeps the planner on the ids. From any operator, PostgreSQL would infer that the queue's index fits.
            .where(runs.c.id == ids["id"], func.coalesce(runs.c.stage, constant(0)) == constant(parked))
            .values(stage=onward, ready_at=bindparam("now"))
            .returning(runs.c.limit_gate)
        )

    def admit(self, tx: Transaction, keys: Collection[int | str]) -> list[str | None]:
        """Let parked runs through, in order, while there is room. Returns their limit gates."""
        admitted: list[tuple[int]] = []
        for key, head_id, capacity, holders in tx.rows(self._heads, [(key,) for key in keys]):
            if capacity - holders == 1:
                admitted.append((head_id,))
            elif capacity > holders:
                # Workflows that share a key may give it different limits, and each run goes by its own.
                for ahead, (run_id, own) in enumerate(tx.rows(self._queue, key=key, most=capacity - holders)):
                    if holders + ahead >= own:
                        break
                    admitted.append((run_id,))
        if admitted:
            tx.hint()
        return [gate for (gate,) in tx.rows(self._promote, admitted, now=tx.now)]


_OVERLAP = _Gate("overlap_gate", Stage.BEHIND_OVERLAP, ("rank", "due_at"), lambda _: constant(1), TOWARDS_LIMIT)
_LIMIT = _Gate(
    "limit_gate", Stage.BEHIND_LIMIT, ("rank", "due_at", "id"), lambda run: run.c.capacity, constant(Stage.READY)
)


def admit(tx: Transaction, overlap_gates: Iterable[int | None] = (), limit_gates: Iterable[str | None] = ()) -> None:
    """Fill the room in these gates. A run passes its schedule's gate first, so two runs never wait for each other."""
    overlaps = {gate for gate in overlap_gates if gate is not None}
    limits = {gate for gate in limit_gates if gate is not None}
    if overlaps or limits:
        lock_gates(tx)
        limits.update(gate for gate in _OVERLAP.admit(tx, overlaps) if gate is not None)
        _LIMIT.admit(tx, limits)


def admit_after(tx: Transaction, rows: Collection[tuple[Any, ...]]) -> None:
    """`admit` for rows that end in GATES."""
    admit(tx, [row[-2] for row in rows], [row[-1] for row in rows])


GATES = (runs.c.overlap_gate, runs.c.limit_gate)

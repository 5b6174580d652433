"""New items become runs, or records that say why not."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import select, update

from tickwork.model.runs import Cause, Gap, NewRun, Route, RunState
from tickwork.store.positions import ROUTE, Fired
from tickwork.store.queue import add_gaps, add_runs, extend_gaps
from tickwork.store.sql import among
from tickwork.store.tables.workflows import triggers, workflows
from tickwork.store.transaction import Transaction


class Arrival(NamedTuple):
    """An item that has been judged. With a cause, it starts nothing."""

    event: str | None
    cause: Cause | None = None
    reason: str = ""
    size: int = 1
    """How many items a record stands for."""


_state = select(triggers.c.variables, triggers.c.gap_run_id, *ROUTE).join_from(triggers, workflows)


def record_arrivals(tx: Transaction, trigger_id: int, arrivals: Sequence[Arrival]) -> Fired:
    """The caller holds the gate lock. Filtered items in a row are one record, also from one poll to the next."""
    variables, open_id, *rest = tx.execute(_state.where(triggers.c.id == trigger_id)).one()
    route, now = Route._make(rest), tx.now
    new_runs: list[NewRun] = []
    gaps: list[Gap] = []
    filtering = False
    for event, cause, reason, size in arrivals:
        if cause is None:
            new_runs.append(NewRun(route, now, trigger_id, variables, event))
        elif filtering and cause == Cause.FILTER:
            gaps[-1] = gaps[-1]._replace(size=gaps[-1].size + 1)
        else:
            gaps.append(Gap(RunState.SKIPPED, cause, reason, now, now, size, event))
        filtering = cause == Cause.FILTER
    if open_id is not None and arrivals[0].cause == Cause.FILTER and extend_gaps(tx, [(open_id, gaps[0])]):
        del gaps[0]
    opened = [(route, trigger_id, gap) for gap in gaps]
    fired = Fired(new_runs, add_runs(tx, new_runs), opened, add_gaps(tx, opened))
    still_open = [open_id, *fired.gap_ids][-1] if filtering else None
    if still_open != open_id:
        tx.execute(update(triggers).where(triggers.c.id == trigger_id).values(gap_run_id=still_open))
    return fired


def close_stretches(tx: Transaction, trigger_ids: Sequence[int]) -> None:
    """After an edit, since a stretch's reason quotes the filter that it began under."""
    if trigger_ids:
        tx.execute(update(triggers).where(among(triggers.c.id, trigger_ids)).values(gap_run_id=None))

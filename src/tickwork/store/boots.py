"""Boot triggers, and the boots that each has dealt with."""

from typing import NamedTuple

from sqlalchemy import exists, func, insert, select, update

from tickwork.store.tables.calendars import boots
from tickwork.store.tables.workflows import triggers, workflows
from tickwork.store.transaction import Transaction


class BootTrigger(NamedTuple):
    id: int
    workflow_id: int
    variables: str | None
    runs_left: int | None
    paused_by: str | None


def unanswered_boot_triggers(tx: Transaction, boot: str, booted_at: int) -> list[BootTrigger]:
    """Those that were there before this boot, and have not dealt with it."""
    paused_by = func.coalesce(workflows.c.paused_by, triggers.c.paused_by)
    query = (
        select(triggers.c.id, triggers.c.workflow_id, triggers.c.variables, triggers.c.runs_left, paused_by)
        .join_from(triggers, workflows)
        .where(triggers.c.kind == "boot", triggers.c.retired_at.is_(None), triggers.c.timed_at <= booted_at)
        .where(~exists().where(boots.c.trigger_id == triggers.c.id, boots.c.boot == boot))
    )
    return list(map(BootTrigger._make, tx.execute(query.order_by(triggers.c.id))))


def answer_boot(tx: Transaction, trigger_id: int, boot: str, with_run: bool) -> None:
    """The caller has held the gate lock since it found the trigger."""
    tx.execute(insert(boots).values(trigger_id=trigger_id, boot=boot))
    if with_run:
        tx.execute(update(triggers).where(triggers.c.id == trigger_id).values(runs_left=triggers.c.runs_left - 1))

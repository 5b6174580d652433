"""What `tickwork doctor` asks of the database, over all workspaces."""

from typing import NamedTuple

from sqlalchemy import func, select, text

from tickwork.store.backups_pausing import IS_HELD, PAUSED_BY
from tickwork.store.polls import IS_RUNNING
from tickwork.store.positions import IS_ACTIVE
from tickwork.store.tables.polls import polls
from tickwork.store.tables.runs import IS_UNUSUAL, runs
from tickwork.store.tables.workflows import triggers, workflows
from tickwork.store.tables.workspaces import workspaces
from tickwork.store.transaction import Transaction


class Engine(NamedTuple):
    version: str
    unsafe_settings: list[str]
    """Those under which a crash can lose what was committed."""
    damage: str | None = None


class Demand(NamedTuple):
    """What a workflow, or some of its waiting runs, needs of a worker."""

    workspace: str
    workflow: str
    workspace_id: int
    version_id: int
    lane: str


class SickTrigger(NamedTuple):
    workspace: str
    workflow: str
    trigger: str
    problem: str


def inspect_engine(tx: Transaction) -> Engine:
    def ask(query: str) -> str:
        return str(tx.execute(text(query)).scalar())

    if tx.backend.file is None:
        unsafe = [name for name in ("fsync", "synchronous_commit", "full_page_writes") if ask(f"SHOW {name}") == "off"]
        return Engine(f"version {ask('SHOW server_version').split()[0]}", [f"{name} = off" for name in unsafe])
    unsafe = ["synchronous is below FULL"] if int(ask("PRAGMA synchronous")) < 2 else []
    verdict = ask("PRAGMA quick_check(1)")
    return Engine(f"SQLite {ask('SELECT sqlite_version()')}", unsafe, None if verdict == "ok" else verdict)


def demands(tx: Transaction) -> list[Demand]:
    named = select(workspaces.c.name, workflows.c.name, workspaces.c.id).join_from(workflows, workspaces)
    of_workflows = named.add_columns(workflows.c.version_id, workflows.c.lane).where(
        IS_ACTIVE, workflows.c.paused_by.is_(None)
    )
    of_runs = (
        named.add_columns(runs.c.version_id, runs.c.lane)
        .join(runs, runs.c.workflow_id == workflows.c.id)
        .where(runs.c.stage.is_not(None), runs.c.node_id.is_(None))
    )
    return sorted(map(Demand._make, tx.execute(of_workflows.union(of_runs))))


def has_running_triggers(tx: Transaction) -> bool:
    return tx.execute(select(triggers.c.id).join(workflows).where(IS_RUNNING).limit(1)).first() is not None


def sick_triggers(tx: Transaction) -> list[SickTrigger]:
    failing = select(polls.c.last_error).where(polls.c.trigger_id == triggers.c.id, polls.c.failures > 0)
    problem = func.coalesce(triggers.c.problem, failing.scalar_subquery())
    query = (
        select(workspaces.c.name, workflows.c.name, triggers.c.name, problem)
        .select_from(triggers.join(workflows).join(workspaces))
        .where(IS_RUNNING, problem.is_not(None))
    )
    return sorted(map(SickTrigger._make, tx.execute(query)))


def stilled_by_restore(tx: Transaction) -> tuple[int, int]:
    """How many workflows are still paused, and how many runs still set aside."""
    paused = select(func.count()).where(workflows.c.paused_by == PAUSED_BY)
    # Put so that the index of unusual runs answers it.
    held = select(func.count()).where(runs.c.workspace_id.in_(select(workspaces.c.id)), text(IS_UNUSUAL), IS_HELD)
    return tx.execute(paused).scalar_one(), tx.execute(held).scalar_one()

"""Workflows by how they are doing, and their last results. Each reads a bounded number of runs a workflow."""

from collections import defaultdict
from collections.abc import Collection
from typing import Literal, NamedTuple

from sqlalchemy import func, select

from tickwork.model.runs import FAILURES, RunState
from tickwork.model.workflows import OwnerKind, StoredWorkflow
from tickwork.store.history import newest_first
from tickwork.store.sql import among
from tickwork.store.tables.runs import runs
from tickwork.store.tables.workflows import workflows
from tickwork.store.transaction import Transaction
from tickwork.store.workflows import find_workflows

Selection = Literal["all", "active", "paused", "failing", "readonly", "retired"]


class Result(NamedTuple):
    run_id: int
    state: RunState
    due_at: int


def select_workflows(
    tx: Transaction, workspace_id: int, selection: Selection, search: str, after: str, limit: int
) -> list[StoredWorkflow]:
    own = workflows.c
    last_state = newest_first(runs.c.state).where(runs.c.attempt > 0)
    which = (own.workspace_id == workspace_id) & (own.name > after)
    which &= own.retired_at.is_not(None) if selection == "retired" else own.retired_at.is_(None)
    which &= ~((own.owner_kind == OwnerKind.BUILT_IN.value) & own.dormant)
    narrower = {
        "active": own.enabled & own.paused_by.is_(None) & ~own.dormant,
        "paused": own.paused_by.is_not(None) | ~own.enabled,
        "failing": last_state.limit(1).scalar_subquery().in_([each.value for each in FAILURES]),
        "readonly": own.owner_kind != OwnerKind.API.value,
    }
    if selection in narrower:
        which &= narrower[selection]
    if search:
        which &= own.name.icontains(search, autoescape=True) | own.title.icontains(search, autoescape=True)
    return find_workflows(tx, which, limit)


def last_results(tx: Transaction, workflow_ids: Collection[int], count: int) -> dict[int, list[Result]]:
    """Oldest first."""
    newer = runs.alias("newer")
    first_id = func.coalesce(newest_first(newer.c.id, newer).offset(count - 1).limit(1).scalar_subquery(), 0)
    # The limit keeps the planners from merging this into the join, where they would work it out for every run.
    firsts = select(workflows.c.id, first_id.label("first_id")).where(among(workflows.c.id, workflow_ids))
    bounds = firsts.limit(len(workflow_ids)).subquery()
    query = select(runs.c.id, runs.c.workflow_id, runs.c.state, runs.c.due_at).join_from(
        bounds, runs, (runs.c.workflow_id == bounds.c.id) & (runs.c.id >= bounds.c.first_id)
    )
    found = defaultdict(list)
    for run_id, workflow_id, state, due_at in sorted(map(tuple, tx.execute(query))):
        found[workflow_id].append(Result(run_id, RunState(state), due_at))
    return found

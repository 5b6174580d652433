"""Workflows at a glance, with their schedules in the reader's language, and the names that a definition may use."""

from collections.abc import Sequence
from functools import lru_cache
from typing import get_args

from tickwork.model.errors import InvalidInputError
from tickwork.model.runs import RunState
from tickwork.model.values import storable
from tickwork.model.workflows import StoredWorkflow
from tickwork.operations.caller import Caller
from tickwork.operations.finding import find_workflow
from tickwork.operations.views import DEFAULT_PAGE_SIZE, Moment, Page, View, moment
from tickwork.operations.workflows import TriggerView, WorkflowView, view_workflows
from tickwork.schedules.timing import Timing
from tickwork.schedules.wording import describe
from tickwork.store.calendars import calendar_names
from tickwork.store.connections import all_connections
from tickwork.store.transaction import Transaction
from tickwork.store.triggers import declared_triggers
from tickwork.store.workflow_list import Selection, last_results, select_workflows

RESULTS_SHOWN = 8


class ResultView(View):
    id: int
    state: RunState
    due_at: Moment


class WorkflowSummary(WorkflowView):
    results: list[ResultView]
    """Oldest first."""


class UsableNames(View):
    connections: list[str]
    calendars: list[str]


def browse_workflows(
    caller: Caller, cursor: str | None = None, *, selection: str = "all", search: str = "", lang: str = "en"
) -> Page[WorkflowSummary]:
    """`failing` are those whose newest run that has started did not end well."""
    known: dict[str, Selection] = {each: each for each in get_args(Selection)}
    if selection not in known:
        raise InvalidInputError(f"the selection must be one of {', '.join(known)}", "selection")
    search, after = storable(search[:200]), storable(cursor or "")
    with caller.database.read() as tx:
        found = select_workflows(tx, caller.workspace.id, known[selection], search, after, DEFAULT_PAGE_SIZE + 1)
        shown = found[:DEFAULT_PAGE_SIZE]
        return Page(items=_summarise(tx, shown, lang), next=shown[-1].name if found[DEFAULT_PAGE_SIZE:] else None)


def summarise_workflow(caller: Caller, name: str, lang: str = "en") -> WorkflowSummary:
    """Also of a deleted one."""
    with caller.database.read() as tx:
        return _summarise(tx, [find_workflow(tx, caller, name, retired=True)], lang)[0]


def usable_names(caller: Caller) -> UsableNames:
    with caller.database.read() as tx:
        connections = [each.name for each in all_connections(tx, caller.workspace.id)]
        return UsableNames(connections=connections, calendars=calendar_names(tx, caller.workspace.id))


def _summarise(tx: Transaction, workflows: Sequence[StoredWorkflow], lang: str) -> list[WorkflowSummary]:
    ids = [workflow.id for workflow in workflows]
    results = last_results(tx, ids, RESULTS_SHOWN)
    timings = {(each.workflow_id, each.name): each.timing for each in declared_triggers(tx, ids)}
    return [
        WorkflowSummary(
            **dict(view) | {"triggers": [_worded(each, timings[key, each.id], lang) for each in view.triggers]},
            results=[ResultView(id=each.run_id, state=each.state, due_at=moment(each.due_at)) for each in results[key]],
        )
        for key, view in zip(ids, view_workflows(tx, workflows), strict=True)
    ]


def _worded(trigger: TriggerView, timing: str | None, lang: str) -> TriggerView:
    return trigger.model_copy(update={"schedule": _describe(timing, lang)}) if trigger.schedule and timing else trigger


@lru_cache(maxsize=4096)
def _describe(timing: str, lang: str) -> str:
    return describe(Timing.from_text(timing), lang)

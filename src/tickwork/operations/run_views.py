"""Runs as people and programs see them."""

import json
from collections.abc import Sequence

from tickwork.engine.attempt import zone_of
from tickwork.engine.programs import Program, Programs
from tickwork.engine.waiting import WaitFacts, WaitKind, explain_waits
from tickwork.model.runs import Cause, RunState, StepRecord, StepState, run_key, run_variables
from tickwork.model.values import Json, Variables
from tickwork.operations.views import Moment, View, moment
from tickwork.store.history import EarlierAttempt, StoredRun, earlier_attempts
from tickwork.store.nodes import nodes_by_id
from tickwork.store.progress import batch_progress, failed_batches, step_progress, whole_steps
from tickwork.store.transaction import Transaction

MAX_FAILED_BATCHES_SHOWN = 100


class Progress(View):
    done: int
    total: int


class WaitView(View):
    """The facts in a waiting run's `reason`. Those of other kinds of wait are empty."""

    behind_run: int | None
    limit: int | None
    limit_key: str | None
    until: Moment | None
    slots: int | None
    busy: int | None
    machines: list[str]
    labels: list[str]
    tasks: list[str]


class RunView(View):
    id: int
    workflow: str
    title: str | None
    """The workflow's, when the run was made."""
    trigger: str | None
    state: RunState
    reason: str | None
    """Why it failed, was skipped or missed, or what it waits for."""
    count: int
    """More than 1 for a stretch of skipped or missed due times, which ends at `last_due_at`."""
    due_at: Moment
    started_at: Moment | None
    finished_at: Moment | None
    attempt: int
    variables: Variables
    result: Json
    last_due_at: Moment | None
    cause: Cause | None
    waits_for: WaitKind | None
    wait: WaitView | None
    place: int | None
    stopping: bool
    """It has been asked to stop, and its processes have yet to end."""
    batches: Progress | None
    priority: int
    started_by: str | None
    key: str


class AttemptView(View):
    attempt: int
    state: RunState
    reason: str | None
    worker: str | None
    started_at: Moment | None
    finished_at: Moment | None


class FailedBatch(View):
    batch: int
    reason: str | None


class StepView(View):
    number: int
    id: str | None
    state: StepState | None
    """None for a step that the run has not reached."""
    reason: str | None = None
    result: Json = None
    started_at: Moment | None = None
    finished_at: Moment | None = None
    batches: Progress | None = None
    failed_batches: list[FailedBatch] = []  # noqa: RUF012


class RunDetail(RunView):
    version: int
    attempts: list[AttemptView]
    steps: list[StepView]


def view_runs(tx: Transaction, runs: Sequence[StoredRun]) -> list[RunView]:
    programs = Programs().load(tx, [run.version_id for run in runs])
    waits = explain_waits(tx, runs)
    begun = [run.id for run in runs if run.attempt]
    progress = batch_progress(tx, begun) if begun else {}
    views = []
    for run in runs:
        zone, wait = zone_of(run.timing), waits.get(run.id)
        done, total = progress.get(run.id, (0, None))
        view = RunView(
            id=run.id,
            workflow=run.workflow,
            title=programs[run.version_id].data.get("title"),
            trigger=run.trigger,
            state=RunState(run.state),
            reason=wait.text if wait else f"stopping: {run.stop}" if run.stop else run.reason,
            count=run.size,
            due_at=moment(run.due_at, zone),
            started_at=moment(run.started_at, zone),
            finished_at=moment(run.finished_at, zone),
            attempt=run.attempt,
            variables=run_variables(programs[run.version_id].own_variables(), run.variables, run.event),
            result=run.result and json.loads(run.result),
            last_due_at=moment(run.last_due_at, zone),
            cause=Cause(run.cause) if run.cause else None,
            waits_for=wait and wait.kind,
            wait=wait and _view_wait(wait.facts, zone),
            place=wait and wait.place,
            stopping=run.stop is not None,
            batches=None if total is None else Progress(done=done, total=total),
            priority=-run.rank,
            started_by=run.started_by,
            key=run_key(run.workflow, run.id, run.created_at),
        )
        views.append(view)
    return views


def detail_run(tx: Transaction, run: StoredRun) -> RunDetail:
    [view] = view_runs(tx, [run])
    program = Programs().load(tx, [run.version_id])[run.version_id]
    attempts, steps = _attempts(tx, run) if run.attempt else [], _steps(tx, view, program)
    return RunDetail(**dict(view), version=program.version.number, attempts=attempts, steps=steps)


def _view_wait(facts: WaitFacts, zone: str) -> WaitView:
    return WaitView(**facts._asdict() | {"until": moment(facts.until, zone)})


def _attempts(tx: Transaction, run: StoredRun) -> list[AttemptView]:
    attempts: list[EarlierAttempt | StoredRun] = [*earlier_attempts(tx, run.id), *([run] if run.node_id else [])]
    workers, zone = nodes_by_id(tx, {each.node_id or 0 for each in attempts}), zone_of(run.timing)
    return [
        AttemptView(
            attempt=each.attempt,
            state=RunState(each.state),
            reason=each.reason,
            worker=workers[each.node_id].name if each.node_id in workers else None,
            started_at=moment(each.started_at, zone),
            finished_at=moment(each.finished_at, zone),
        )
        for each in attempts
    ]


def _steps(tx: Transaction, run: RunView, program: Program) -> list[StepView]:
    declared, records = program.data["steps"], whole_steps(tx, run.id) if run.attempt else {}
    if len(declared) == 1 and not records and run.attempt:
        # A lone step leaves no record of its own.
        state = {RunState.RUNNING: StepState.RUNNING, RunState.SUCCEEDED: StepState.SUCCEEDED}.get(run.state)
        facts = {name: getattr(run, name) for name in ("reason", "result", "started_at", "finished_at")}
        return [StepView(number=1, id=declared[0].get("id"), state=state or StepState.FAILED, **facts)]
    progress = step_progress(tx, run.id) if run.batches else {}
    return [
        _step(tx, run, step.get("id"), records[index], progress.get(index))
        if index in records
        else StepView(number=index + 1, id=step.get("id"), state=None)
        for index, step in enumerate(declared)
    ]


def _step(
    tx: Transaction, run: RunView, step_id: str | None, whole: StepRecord, progress: tuple[int, int] | None
) -> StepView:
    done, total = progress or (0, None)
    failed = failed_batches(tx, run.id, whole.step, MAX_FAILED_BATCHES_SHOWN) if done < (total or 0) else []
    # A worker that died left its step marked as running.
    abandoned = whole.state == StepState.RUNNING and run.state != RunState.RUNNING
    zone = str(run.due_at.tzinfo)
    return StepView(
        number=whole.step + 1,
        id=step_id,
        state=StepState.FAILED if abandoned else whole.state,
        reason=whole.reason,
        result=whole.result and json.loads(whole.result),
        started_at=moment(whole.started_at, zone),
        finished_at=moment(whole.finished_at, zone),
        batches=None if total is None else Progress(done=done, total=total),
        failed_batches=[FailedBatch(batch=record.batch + 1, reason=record.reason) for record in failed],
    )

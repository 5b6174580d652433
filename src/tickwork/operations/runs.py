"""Looking after runs: listing, following, cancelling and retrying them."""

import time
from collections.abc import Iterator

from tickwork.model.clock import growing_pauses
from tickwork.model.errors import ConflictError, InvalidInputError
from tickwork.model.roles import Role
from tickwork.model.runs import NEVER_WORK, UNFINISHED, NewRun, Route, RunState
from tickwork.model.values import omission
from tickwork.operations.caller import Caller
from tickwork.operations.finding import find_run, find_trigger, find_workflow
from tickwork.operations.host_access import check_resumable
from tickwork.operations.paging import numeric_cursor
from tickwork.operations.run_views import RunDetail, RunView, detail_run, view_runs
from tickwork.operations.views import DEFAULT_PAGE_SIZE, Page, View
from tickwork.store import attempts, history
from tickwork.store.gates import admit, lock_gates
from tickwork.store.progress import read_output
from tickwork.store.queue import add_runs
from tickwork.store.transaction import Transaction
from tickwork.store.triggers import triggers_by_id


class Output(View):
    text: str
    attempt: int
    position: int
    """With `attempt`, where to read on from."""
    state: RunState
    finished: bool
    """Nothing more will be written."""


def list_runs(
    caller: Caller,
    cursor: str | None = None,
    limit: int = DEFAULT_PAGE_SIZE,
    *,
    workflow: str | None = None,
    trigger: str | None = None,
    state: RunState | None = None,
) -> Page[RunView]:
    """Newest first. `trigger` goes with `workflow`."""
    with caller.database.snapshot() as tx:
        found = None if workflow is None else find_workflow(tx, caller, workflow, retired=True)
        if trigger is not None and found is None:
            raise InvalidInputError("a trigger is found through its workflow, so give that too", "trigger")
        trigger_id = find_trigger(tx, found, trigger, retired=True).id if found and trigger is not None else None
        wanted = history.RunFilter(caller.workspace.id, found.id if found else None, trigger_id, state)
        runs = history.list_runs(tx, wanted, numeric_cursor(cursor), limit)
        return Page(items=view_runs(tx, runs), next=str(runs[-1].id) if len(runs) == limit else None)


def list_queue(caller: Caller, cursor: str | None = None, limit: int = DEFAULT_PAGE_SIZE) -> Page[RunView]:
    """The waiting runs, those that are next for a slot first."""
    offset = numeric_cursor(cursor) or 0
    with caller.database.snapshot() as tx:
        runs = history.waiting_runs(tx, caller.workspace.id, offset, limit)
        return Page(items=view_runs(tx, runs), next=str(offset + limit) if len(runs) == limit else None)


def get_run(caller: Caller, run_id: int) -> RunDetail:
    with caller.database.snapshot() as tx:
        return detail_run(tx, find_run(tx, caller, run_id))


def watch_run(caller: Caller, run_id: int) -> Iterator[history.StoredRun]:
    """The run as it stands, again and again with growing pauses, until it is finished."""
    for pause in growing_pauses():
        with caller.database.read() as tx:
            run = find_run(tx, caller, run_id)
        yield run
        if run.state not in UNFINISHED:
            return
        time.sleep(pause)


def get_output(caller: Caller, run_id: int, attempt: int = 1, position: int = 0) -> Output:
    """What has been written from this place on. Later attempts and trimmed parts are marked in the text."""
    with caller.database.read() as tx:
        # The state first: output is committed no later than the end of its attempt.
        state = RunState(find_run(tx, caller, run_id).state)
        chunks = read_output(tx, run_id, attempt, position)
    parts = []
    for chunk in chunks:
        if chunk.attempt != attempt:
            attempt, position = chunk.attempt, 0
            parts.append(f"\n[attempt {attempt}]\n")
        if chunk.position > position:
            parts.append(omission(chunk.position - position))
        parts.append(chunk.text)
        position = chunk.position + len(chunk.text)
    return Output(
        text="".join(parts), attempt=attempt, position=position, state=state, finished=state not in UNFINISHED
    )


def cancel_run(caller: Caller, run_id: int) -> RunDetail:
    """A waiting run is cancelled at once; a running one once its processes have ended."""
    caller.require(Role.OPERATOR)

    def work(tx: Transaction) -> None:
        run = find_run(tx, caller, run_id)
        if run.state not in UNFINISHED:
            raise ConflictError(f"run {run_id} has already ended as {run.state}")
        attempts.cancel_run(tx, run_id, f"cancelled by {caller.who}")
        caller.audit(tx, "run.cancel", f"{run.workflow} #{run_id}")

    caller.database.transact(work, brief=True)
    return get_run(caller, run_id)


def retry_run(caller: Caller, run_id: int, fresh: bool = False) -> RunDetail:
    """One more attempt, which resumes where the run failed. With `fresh`, a new run on today's definition."""
    caller.require(Role.OPERATOR)

    def work(tx: Transaction) -> int:
        lock_gates(tx)
        run = find_run(tx, caller, run_id)
        workflow = find_workflow(tx, caller, run.workflow)
        route = workflow.route
        if run.state in UNFINISHED:
            raise ConflictError(f"run {run_id} is still {run.state}")
        if run.state in NEVER_WORK:
            raise ConflictError(
                f"{run_id} records what was {run.state}, and is no run; `tickwork backfill` starts those"
            )
        caller.audit(tx, "run.retry", f"{run.workflow} #{run_id}")
        if fresh:
            return _start_again(tx, run, route, caller.who)
        check_resumable(tx, caller, workflow, run.version_id)
        if not attempts.reopen_run(tx, run_id, route):
            raise ConflictError(f"run {run_id} succeeded; a fresh retry runs it again from the start")
        return run_id

    return get_run(caller, caller.database.transact(work))


def _start_again(tx: Transaction, run: history.StoredRun, route: Route, who: str) -> int:
    """A schedule's run takes its turn among the schedule's others, as a plain retry does."""
    found = triggers_by_id(tx, [] if run.trigger_id is None else [run.trigger_id])
    gate = next((each.id for each in found.values() if each.overlap not in (None, "allow")), None)
    again = NewRun(route, run.due_at, run.trigger_id, run.variables, run.event, gate, gate is not None, who)
    [run_id] = add_runs(tx, [again])
    admit(tx, [gate])
    return run_id

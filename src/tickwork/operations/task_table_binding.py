"""Binds the rows that were made in the task table to the handlers that workers have loaded.

A worker that has the handler fits the row's step to it and wakes the row. Any scheduler puts a row to sleep once no
worker has its handler.
"""

import json
from collections.abc import Sequence

from tickwork.definitions.overrides import tune_work
from tickwork.definitions.workflow import Workflow
from tickwork.engine.options import Service
from tickwork.model.values import Json
from tickwork.operations.caller import Caller, local_caller
from tickwork.operations.installation import Installation
from tickwork.operations.saving import save_again
from tickwork.steps.handlers import HandlerSet
from tickwork.store import task_table as store
from tickwork.store.gates import lock_gates
from tickwork.store.task_table import Follower, LogLine
from tickwork.store.transaction import Transaction
from tickwork.store.workflows import set_dormant, workflows_by_id

SCHEDULE_ID = "schedule"
LOOK_SECONDS = 0.4
# A worker that merely restarts is not worth a line in the logs.
GRACE_SECONDS = 5.0


def with_row_values(data: dict[str, Json], timeout: Json, counter: int) -> Workflow:
    """The timeout bounds each batch of a handler that has items, and the one call of any other."""
    return Workflow.from_data(tune_work(data, {"batch_timeout": timeout, "batch_size": counter}))


class RowBinder(Service):
    def __init__(self, installation: Installation, handler_sets: Sequence[HandlerSet]) -> None:
        self._installation = installation
        self._database = installation.database
        self._handlers = {
            (each.workspace, name): handler for each in handler_sets for name, handler in each.handlers.items()
        }
        # Each is fitted once, or workers of two releases would keep undoing each other's work.
        self._fitted: set[tuple[int, int]] = set()
        self._lacking_since: dict[int, float] = {}

    def step(self) -> float:
        with self._database.read() as tx:
            rows = store.followers(tx)
        now, since = self._database.clock.monotonic(), self._lacking_since
        self._lacking_since = {row.workflow_id: since.get(row.workflow_id, now) for row in rows if not row.has_worker}
        if workspaces := {row.workspace for row in rows if self._needs_care(row)}:
            callers = {name: local_caller(self._installation, name, "Tickwork") for name in workspaces}
            self._database.transact(lambda tx: self._look_after(tx, callers))
        return LOOK_SECONDS

    def _needs_care(self, row: Follower) -> bool:
        if not row.still_follows:
            return True
        if row.has_worker:
            is_new = row.dormant or (row.workflow_id, row.created_at) not in self._fitted
            return is_new and (row.workspace, row.name) in self._handlers
        return not row.dormant or self._is_worth_telling(row)

    def _is_worth_telling(self, row: Follower) -> bool:
        now = self._database.clock.monotonic()
        return not row.told_no_handler and now - self._lacking_since.get(row.workflow_id, now) >= GRACE_SECONDS

    def _look_after(self, tx: Transaction, callers: dict[str, Caller]) -> None:
        lock_gates(tx)
        rows = [row for row in store.followers(tx) if row.workspace in callers and self._needs_care(row)]
        for row in rows:
            if not row.still_follows:
                store.note(tx, row.workflow_id, follows_handler=False, lender=None, lent_definition=None)
            elif row.has_worker:
                self._fit(tx, callers[row.workspace], row)
            elif self._is_worth_telling(row):
                _tell(tx, row, f'no handler: no worker has loaded a task "{row.name}", so nothing is queued', True)
        asleep = {row.workflow_id for row in rows if row.still_follows and not row.has_worker}
        set_dormant(tx, asleep, True)
        set_dormant(tx, {row.workflow_id for row in rows} - asleep, False)

    def _fit(self, tx: Transaction, caller: Caller, row: Follower) -> None:
        stored = workflows_by_id(tx, [row.workflow_id])[row.workflow_id]
        data = json.loads(stored.version.definition)
        handler, old = self._handlers[row.workspace, row.name], data["steps"][0]
        counter = store.notes_of(tx, [stored.id])[stored.id].first_counter or 1
        step: dict[str, Json] = {"task": row.name}
        if handler.items is not None:
            step |= {"items": True, "batch_size": counter} | ({} if handler.takes_batch else {"one_by_one": True})
        # Steps that someone has written through the workflows' own routes are theirs.
        is_plain = len(data["steps"]) == 1 and not old.get("for_each")
        if is_plain and any(bool(old.get(key)) != (key in step) for key in ("items", "batch_size", "one_by_one")):
            timeout = old.get("batch_timeout") if old.get("items") else data.pop("timeout", None)
            fitted = with_row_values(data | {"steps": [step]}, timeout, counter)
            save_again(tx, caller, stored, stored.version.overrides, fitted)
        if row.told_no_handler:
            _tell(tx, row, "a worker has loaded the handler", False)
        tx.after_commit(lambda: self._fitted.add((row.workflow_id, row.created_at)))


def _tell(tx: Transaction, row: Follower, line: str, lacks_handler: bool) -> None:
    store.append_lines(tx, [LogLine(row.workflow_id, line)])
    store.note(tx, row.workflow_id, told_no_handler=lacks_handler)

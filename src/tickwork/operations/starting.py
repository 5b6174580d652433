"""Starting runs by hand or from a program. When one of these returns, the runs are on disk."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from tickwork.model.concurrency import limit_gate
from tickwork.model.errors import InvalidInputError, StepError
from tickwork.model.roles import Role
from tickwork.model.runs import RESERVED_NAMES, NewRun, Route
from tickwork.model.values import MAX_VARIABLES_BYTES, Variables, storable, to_json
from tickwork.operations.caller import Caller
from tickwork.operations.finding import find_variable_set, find_workflow
from tickwork.store.queue import add_runs, add_runs_once
from tickwork.store.transaction import Transaction
from tickwork.store.workflows import route_of

MAX_KEY_CHARACTERS = 255
# Short of the year 9999, whose last hours some zones cannot show.
_SHOWABLE_TIMES = range(253_370_764_800_000)


class Started(NamedTuple):
    id: int
    created: bool
    """False when the key had already made this run."""


def start_run(
    caller: Caller,
    workflow: str,
    variables: Variables | None = None,
    *,
    variable_set: str | None = None,
    key: str | None = None,
    at: int | None = None,
) -> Started:
    """Also of a paused or disabled workflow: those only silence its triggers."""
    caller.require(Role.OPERATOR)
    passed = encode_variables(variables)
    _check_time(at)
    if key is not None and not 0 < len(key) <= MAX_KEY_CHARACTERS:
        raise InvalidInputError(f"an idempotency key has 1 to {MAX_KEY_CHARACTERS} characters", "key")

    def work(tx: Transaction) -> Started:
        run = NewRun(
            find_route(tx, caller, workflow), tx.now if at is None else at, None, passed, started_by=caller.who
        )
        if variable_set is not None:
            run = _with_variable_set(tx, run, variable_set, variables)
        _check_concurrency_key(run)
        if key is None:
            return Started(add_runs(tx, [run])[0], True)
        return Started(*add_runs_once(tx, [(f"key:{storable(key)}", run)])[0])

    return caller.database.transact(work, brief=True)


def start_runs(
    caller: Caller, workflow: str, each_variables: Sequence[Variables | None], at: int | None = None
) -> list[int]:
    """All or nothing."""
    caller.require(Role.OPERATOR)
    _check_time(at)
    passed = [encode_variables(variables) for variables in each_variables]

    def work(tx: Transaction) -> list[int]:
        route, due_at = find_route(tx, caller, workflow), tx.now if at is None else at
        runs = [NewRun(route, due_at, None, variables, None, None, False, caller.who) for variables in passed]
        for run in runs if route.concurrency else ():
            _check_concurrency_key(run)
        return add_runs(tx, runs)

    return caller.database.transact(work)


def encode_variables(variables: Variables | None) -> str | None:
    if variables is None:
        return None
    if not isinstance(variables, dict):
        raise InvalidInputError(f"variables: expected names with values, not {type(variables).__name__}", "variables")
    if not RESERVED_NAMES.isdisjoint(variables):
        raise InvalidInputError('variables: "steps" and "run" are names that Tickwork gives', "variables")
    return to_json(variables, "variables", MAX_VARIABLES_BYTES) if variables else None


def find_route(tx: Transaction, caller: Caller, workflow: str) -> Route:
    # The slower look-up is only for its error message.
    return route_of(tx, caller.workspace.id, storable(workflow)) or find_workflow(tx, caller, workflow).route


def _with_variable_set(tx: Transaction, run: NewRun, name: str, variables: Variables | None) -> NewRun:
    found = find_variable_set(tx, run.route.workflow_id, name)
    merged = {**json.loads(found.variables or "{}"), **(variables or {})}
    return run._replace(variables=encode_variables(merged), event=found.event)


def _check_time(at: int | None) -> None:
    if at is not None and at not in _SHOWABLE_TIMES:
        raise InvalidInputError("at: the time must lie in the years 1970 to 9998", "at")


def _check_concurrency_key(run: NewRun) -> None:
    try:
        limit_gate(run.route, run.variables, run.event)
    except StepError as error:
        raise InvalidInputError(f"concurrency key: {error}", "variables") from None

"""Variable sets."""

from tickwork.api.bodies import RequestBody, body_limit
from tickwork.api.dependencies import CurrentCaller
from tickwork.api.routing import new_router
from tickwork.model.values import MAX_VARIABLES_BYTES, Variables
from tickwork.operations import variable_sets
from tickwork.operations.variable_sets import VariableSet
from tickwork.operations.views import Page

router = new_router("variable sets")

_SETS = "/workflows/{workflow_id}/variable-sets"
# A name comes from a description, which may hold a slash.
_SET = f"{_SETS}/{{name:path}}"


class VariableSetRequest(RequestBody):
    variables: Variables | None = None
    event: Variables | None = None
    """An item, such as a test fetch's fields."""
    run: int | None = None
    """A past run whose variables and item to take, with `variables` laid over them."""


class VariableSetChanges(RequestBody):
    variables: Variables | None = None
    remove: list[str] | None = None


@router.get(_SETS)
def list_variable_sets(caller: CurrentCaller, workflow_id: str) -> Page[VariableSet]:
    """All of them, on one page."""
    return Page(items=variable_sets.list_variable_sets(caller, workflow_id))


@router.get(_SET)
def get_variable_set(caller: CurrentCaller, workflow_id: str, name: str) -> VariableSet:
    return variable_sets.get_variable_set(caller, workflow_id, name)


@router.put(_SET)
@body_limit(2 * MAX_VARIABLES_BYTES)
def save_variable_set(caller: CurrentCaller, workflow_id: str, name: str, body: VariableSetRequest) -> VariableSet:
    """Add or replace it."""
    return variable_sets.save_variable_set(caller, workflow_id, name, body.variables, event=body.event, run=body.run)


@router.patch(_SET)
@body_limit(2 * MAX_VARIABLES_BYTES)
def edit_variable_set(caller: CurrentCaller, workflow_id: str, name: str, body: VariableSetChanges) -> VariableSet:
    """Change some values, and keep the rest."""
    return variable_sets.edit_variable_set(caller, workflow_id, name, body.variables or {}, body.remove or ())


@router.delete(_SET, status_code=204)
def delete_variable_set(caller: CurrentCaller, workflow_id: str, name: str) -> None:
    variable_sets.delete_variable_set(caller, workflow_id, name)

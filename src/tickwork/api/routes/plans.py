"""Plans."""

from tickwork.api.bodies import RequestBody
from tickwork.api.dependencies import CurrentCaller
from tickwork.api.routing import new_router
from tickwork.operations import plans
from tickwork.operations.plans import PlanView

router = new_router("plans")


class PlanRequest(RequestBody):
    plan: str | None = None
    """lite, standard, pro or unlimited."""
    cap: int | None = None
    """A custom cap on app triggers, instead of a plan."""
    workspace: str | None = None
    """By default the token's."""


@router.get("/plan")
def get_plan(caller: CurrentCaller) -> PlanView:
    return plans.get_plan(caller)


@router.put("/plan")
def set_plan(caller: CurrentCaller, body: PlanRequest) -> PlanView:
    """For an administrator of the installation. Lowering a plan deletes and stops nothing."""
    return plans.set_plan(caller, body.plan, body.cap, workspace=body.workspace)

"""Plans: how many app triggers a workspace may have."""

from collections.abc import Collection, Sequence

from tickwork.definitions.triggers import AppTrigger
from tickwork.definitions.workflow import Workflow
from tickwork.model.errors import ConflictError, InvalidInputError
from tickwork.operations.caller import Caller, local_caller
from tickwork.operations.views import View
from tickwork.store.gates import lock_gates
from tickwork.store.plans import administrator_addresses, app_trigger_counts
from tickwork.store.transaction import Transaction
from tickwork.store.workspaces import Workspace, save_workspace, workspace_by_id

PLAN_CAPS = {"lite": 3, "standard": 10, "pro": 20}
UNLIMITED, CUSTOM = "unlimited", "custom"
MAX_CAP = 1_000_000
_ADMINISTRATORS_NAMED = 3


class PlanView(View):
    workspace: str
    plan: str
    """lite, standard, pro, custom or unlimited."""
    cap: int | None
    app_triggers: int
    """Above the cap if the plan was lowered."""


class OverCapError(ConflictError):
    pass


def get_plan(caller: Caller) -> PlanView:
    with caller.database.read() as tx:
        workspace = workspace_by_id(tx, caller.workspace.id)
        count = sum(app_trigger_counts(tx, workspace.id).values())
    return PlanView(workspace=workspace.name, plan=_plan(workspace), cap=_cap(workspace), app_triggers=count)


def set_plan(
    caller: Caller, plan: str | None = None, cap: int | None = None, *, workspace: str | None = None
) -> PlanView:
    """A named plan or a cap of its own, by default for the caller's workspace. Lowering it stops nothing."""
    caller.require_administrator()
    if workspace is not None:
        caller = local_caller(caller.installation, workspace, caller.who)
    name = CUSTOM if plan is None else plan.strip().lower()
    if name not in (*PLAN_CAPS, UNLIMITED, CUSTOM):
        raise InvalidInputError(f'there is no plan "{name[:40]}"; choose {", ".join(PLAN_CAPS)} or {UNLIMITED}', "plan")
    if (name == CUSTOM) != (cap is not None):
        raise InvalidInputError(f"give either a plan ({', '.join(PLAN_CAPS)}, {UNLIMITED}) or a cap", "plan")
    if cap is not None and not 0 <= cap <= MAX_CAP:
        raise InvalidInputError(f"a cap is from 0 to {MAX_CAP:,}", "cap")

    def work(tx: Transaction) -> None:
        lock_gates(tx)
        stored = workspace_by_id(tx, caller.workspace.id)
        save_workspace(tx, stored._replace(plan=name if name in PLAN_CAPS else None, app_trigger_cap=cap))
        caller.audit(tx, "workspace.plan", stored.name, name if cap is None else f"a cap of {cap}")

    caller.database.transact(work)
    return get_plan(caller)


class Allowance:
    """The room that a save has. Made under the gate lock, before the workflows in `retiring` are retired."""

    def __init__(self, tx: Transaction, workspace_id: int, retiring: Collection[str] = ()) -> None:
        self._tx = tx
        self._workspace = workspace_by_id(tx, workspace_id)
        self._cap = _cap(self._workspace)
        counts = {} if self._cap is None else app_trigger_counts(tx, workspace_id)
        self._before = sum(counts.values())
        self._counts = {name: count for name, count in counts.items() if name not in retiring}

    def refusals(self, workflows: Sequence[Workflow]) -> dict[str, OverCapError]:
        """For those that do not fit, by id. A workspace over its cap may do anything that adds none overall."""
        if self._cap is None:
            return {}
        growth = {
            workflow.id: sum(isinstance(each, AppTrigger) for each in workflow.triggers)
            - self._counts.get(workflow.id, 0)
            for workflow in workflows
        }
        # What one workflow gives up is there for another, whatever their order.
        count = sum(self._counts.values()) + sum(more for more in growth.values() if more < 0)
        refused = {}
        for name, more in growth.items():
            if more > 0 and count + more > max(self._cap, self._before):
                refused[name] = self._refusal(name, count + more)
            else:
                count += max(more, 0)
        return refused

    def _refusal(self, workflow: str, wanted: int) -> OverCapError:
        workspace = self._workspace
        addresses = ", ".join(administrator_addresses(self._tx, _ADMINISTRATORS_NAMED))
        return OverCapError(
            f"workspace {workspace.name} has {self._before} app trigger{'' if self._before == 1 else 's'}, and "
            f'"{workflow}" would make it {wanted}; its {_plan(workspace).title()} plan allows {self._cap}. Remove one, '
            f"or ask an administrator of the installation{f' ({addresses})' if addresses else ''} for a larger plan"
        )


def _plan(workspace: Workspace) -> str:
    return CUSTOM if workspace.app_trigger_cap is not None else workspace.plan or UNLIMITED


def _cap(workspace: Workspace) -> int | None:
    return PLAN_CAPS.get(_plan(workspace), workspace.app_trigger_cap)

"""Defining recording plans. A change reaches the recorders with the next cycle of `video-project`."""

from tickwork.model.errors import ConflictError, InvalidInputError
from tickwork.model.roles import Role
from tickwork.operations.caller import Caller
from tickwork.operations.views import Moment, View, moment
from tickwork.recording.channels import change_channels, located
from tickwork.recording.finding import change, find_plan, plans_by_name
from tickwork.recording.settings import PlanSettings, check_plan_name
from tickwork.recording.wanting import open_plans, windows_of
from tickwork.schedules.errors import ScheduleError
from tickwork.schedules.windows import Windows, parse_windows
from tickwork.schedules.zones import machine_zone_name, zone
from tickwork.store import recording as store
from tickwork.store.recording import StoredPlan
from tickwork.store.transaction import Transaction

MAX_PLANS = 2000


class PlanView(View):
    name: str
    enabled: bool
    timezone: str
    windows: str
    """The week, exactly."""
    hours: str
    """168 characters from Monday 00:00, with a 1 for each hour of which any part is recorded."""
    open: bool
    """Whether it wants its channels recording now."""
    next_change_at: Moment | None
    channels: int
    updated_at: Moment


def list_plans(caller: Caller) -> list[PlanView]:
    with caller.database.read() as tx:
        return _views(tx, store.plans_of(tx, caller.workspace.id))


def get_plan(caller: Caller, name: str) -> PlanView:
    with caller.database.read() as tx:
        return _views(tx, [find_plan(tx, caller, name)])[0]


def save_plan(caller: Caller, name: str, settings: PlanSettings) -> PlanView:
    """Make a plan, or change what `settings` gives. Only to enable or disable one, an operator will do."""
    only_switches = settings.model_dump(exclude_none=True).keys() == {"enabled"}

    def work(tx: Transaction) -> PlanView:
        plans = plans_by_name(tx, caller)
        old = find_plan(tx, caller, name) if only_switches else plans.get(check_plan_name(name))
        if old is None and settings.hours is None:
            raise InvalidInputError(f'there is no plan "{name}" yet, and a new one needs its hours', "hours")
        if old is None and len(plans) >= MAX_PLANS:
            raise ConflictError(f"a workspace can have {MAX_PLANS:,} recording plans")
        base = old or StoredPlan(0, name, True, machine_zone_name(), "", tx.now)
        try:
            windows = base.windows if settings.hours is None else str(parse_windows(settings.hours))
            timezone = base.timezone if settings.timezone is None else zone(settings.timezone).key
        except ScheduleError as error:
            raise InvalidInputError(str(error), "hours" if error.field == "windows" else "timezone") from None
        enabled = bool(base.enabled) if settings.enabled is None else settings.enabled
        store.save_plan(tx, caller.workspace.id, name, enabled, timezone, windows)
        detail = f"{windows} ({timezone}), {'enabled' if enabled else 'disabled'}"
        caller.audit(tx, "recording_plan.update" if old else "recording_plan.create", name, detail)
        plan = find_plan(tx, caller, name)
        if settings.channels is not None:
            change_channels(tx, caller, plan, located(settings.channels), replace=True)
        return _views(tx, [plan])[0]

    return change(caller, Role.OPERATOR if only_switches else Role.EDITOR, work)


def delete_plan(caller: Caller, name: str) -> None:
    """Its channels are stopped, unless another plan wants them."""

    def work(tx: Transaction) -> None:
        store.delete_plan(tx, find_plan(tx, caller, name).id)
        caller.audit(tx, "recording_plan.delete", name)

    change(caller, Role.EDITOR, work)


def _views(tx: Transaction, plans: list[StoredPlan]) -> list[PlanView]:
    sizes, wanting = store.plan_sizes(tx, [plan.id for plan in plans]), open_plans(plans, tx.now)
    views = []
    for plan in plans:
        windows = windows_of(plan.windows)
        view = PlanView(
            name=plan.name,
            enabled=plan.enabled,
            timezone=plan.timezone,
            windows=plan.windows,
            hours=_hours(windows),
            open=plan.id in wanting,
            next_change_at=moment(windows.next_change(tx.now, plan.timezone) if plan.enabled else None, plan.timezone),
            channels=sizes.get(plan.id, 0),
            updated_at=moment(plan.updated_at),
        )
        views.append(view)
    return views


def _hours(windows: Windows) -> str:
    spans = zip(windows.edges[::2], windows.edges[1::2], strict=True)
    touched = {hour for start, stop in spans for hour in range(start // 60, -(-stop // 60))}
    return "".join("01"[hour in touched] for hour in range(168))

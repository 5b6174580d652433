"""The channels of recording plans: adding, importing and removing them, and their wanted and actual states."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from tickwork.model.errors import InvalidInputError, NotFoundError, TickworkError
from tickwork.model.roles import Role
from tickwork.operations.caller import Caller
from tickwork.operations.paging import numeric_cursor
from tickwork.operations.views import DEFAULT_PAGE_SIZE, Moment, Page, View, moment
from tickwork.recording.finding import change, find_plan, find_recorder, pick, recorders_by_name
from tickwork.recording.recorders import settings_of
from tickwork.recording.settings import MAX_CHANNELS_A_PLAN, Actual, Channel, check_stream
from tickwork.recording.wanting import open_plans
from tickwork.schedules.errors import ScheduleError
from tickwork.schedules.spreadsheet import read_table
from tickwork.store import recording as store
from tickwork.store.recording import StoredPlan
from tickwork.store.transaction import Transaction

MAX_CSV_BYTES = 16 * 1024 * 1024

_COLUMNS = {
    "recorder": ("recorder name", "connection", "server", "レコーダー", "レコーダ", "録画機", "录像机", "服务器"),
    "stream": ("stream name", "stream id", "path", "ストリーム", "ストリーム名", "流", "流名称", "视频流"),
}


class ChannelView(View):
    recorder: str
    stream: str
    plans: list[str]
    """Empty for a channel that has left its last plan, and is still to be stopped."""
    wanted: Literal["recording", "stopped"]
    actual: Actual
    switching: bool
    """A call to the recorder is under way."""
    error: str | None
    checked_at: Moment | None


class ChannelChanges(View):
    added: int
    removed: int
    channels: int
    """In the plan now."""


class Located(NamedTuple):
    place: str
    """Where it was written, for messages."""
    recorder: str
    stream: str


def list_channels(
    caller: Caller,
    cursor: str | None = None,
    limit: int = DEFAULT_PAGE_SIZE,
    *,
    plan: str | None = None,
    recorder: str | None = None,
) -> Page[ChannelView]:
    with caller.database.read() as tx:
        found = store.find_channels(
            tx,
            caller.workspace.id,
            plan_id=None if plan is None else find_plan(tx, caller, plan).id,
            recorder_id=None if recorder is None else find_recorder(tx, caller, recorder).id,
            after=numeric_cursor(cursor) or 0,
            limit=limit,
        )
        plan_ids = defaultdict(set)
        for channel_id, plan_id in store.plans_with(tx, [each.id for each in found]):
            plan_ids[channel_id].add(plan_id)
        plans = {each.id: each for each in store.plans_of(tx, caller.workspace.id)}
        recorders = {each.id: each for each in store.recorders_of(tx, caller.workspace.id)}
    wanting = open_plans(plans.values(), tx.now)
    views = [
        ChannelView(
            recorder=owner.name,
            stream=each.stream,
            plans=sorted(plans[plan_id].name for plan_id in plan_ids[each.id] if plan_id in plans),
            wanted="recording" if plan_ids[each.id] & wanting else "stopped",
            actual=each.actual,
            switching=(each.held_until or 0) > tx.now,
            error=(None if each.confirmed else owner.problem) or each.error,
            checked_at=moment(each.checked_at),
        )
        for each in found
        if (owner := recorders.get(each.recorder_id))
    ]
    return Page(items=views, next=str(found[-1].id) if len(found) == limit else None)


def add_channels(caller: Caller, plan: str, channels: Sequence[Channel]) -> ChannelChanges:
    return change(
        caller, Role.EDITOR, lambda tx: change_channels(tx, caller, find_plan(tx, caller, plan), located(channels))
    )


def import_channels(
    caller: Caller, plan: str, content: bytes, *, encoding: str = "utf-8", replace: bool = False
) -> ChannelChanges:
    """From CSV with the columns recorder and stream. With `replace`, the plan loses the channels that it omits."""
    caller.require(Role.EDITOR)
    rows = _read_csv(content, encoding)
    return change(
        caller, Role.EDITOR, lambda tx: change_channels(tx, caller, find_plan(tx, caller, plan), rows, replace)
    )


def remove_channels(caller: Caller, plan: str, channels: Sequence[Channel]) -> ChannelChanges:
    """They are stopped, unless another plan wants them."""

    def work(tx: Transaction) -> ChannelChanges:
        stored, recorders = find_plan(tx, caller, plan), recorders_by_name(tx, caller)
        members, leaving = _members(tx, caller, stored), set()
        for each in channels:
            if (key := (pick("recorder", each.recorder, recorders).id, each.stream)) not in members:
                raise NotFoundError(f'the plan "{plan}" has no stream "{each.stream[:60]}" on {each.recorder}')
            leaving.add(members[key])
        return _apply(tx, caller, stored, len(members), [], leaving)

    return change(caller, Role.EDITOR, work)


def located(channels: Sequence[Channel]) -> list[Located]:
    return [Located(f"channel {number}", each.recorder, each.stream) for number, each in enumerate(channels, 1)]


def change_channels(
    tx: Transaction, caller: Caller, plan: StoredPlan, channels: Sequence[Located], replace: bool = False
) -> ChannelChanges:
    recorders = {name: (each.id, settings_of(each).kind) for name, each in recorders_by_name(tx, caller).items()}
    given: dict[tuple[int, str], None] = {}
    for place, recorder, stream in channels:
        try:
            recorder_id, kind = pick("recorder", recorder, recorders)
            given[recorder_id, check_stream(stream, kind)] = None
        except TickworkError as error:
            raise InvalidInputError(f"{place}: {error}", "channels") from None
    members = _members(tx, caller, plan)
    leaving = {channel_id for key, channel_id in members.items() if key not in given} if replace else set()
    return _apply(tx, caller, plan, len(members), [key for key in given if key not in members], leaving)


def _members(tx: Transaction, caller: Caller, plan: StoredPlan) -> dict[tuple[int, str], int]:
    found = store.find_channels(tx, caller.workspace.id, plan_id=plan.id)
    return {(each.recorder_id, each.stream): each.id for each in found}


def _apply(
    tx: Transaction, caller: Caller, plan: StoredPlan, size: int, joining: list[tuple[int, str]], leaving: set[int]
) -> ChannelChanges:
    if (size := size + len(joining) - len(leaving)) > MAX_CHANNELS_A_PLAN:
        raise InvalidInputError(f"a plan can have {MAX_CHANNELS_A_PLAN:,} channels, not {size:,}", "channels")
    if joining or leaving:
        store.add_to_plan(tx, plan.id, joining)
        store.remove_from_plan(tx, plan.id, leaving)
        caller.audit(tx, "recording_plan.channels", plan.name, f"{len(joining)} added, {len(leaving)} removed")
    return ChannelChanges(added=len(joining), removed=len(leaving), channels=size)


def _read_csv(content: bytes, encoding: str) -> list[Located]:
    if len(content) > MAX_CSV_BYTES:
        raise InvalidInputError(f"the file is over the limit of {MAX_CSV_BYTES:,} bytes", "file")
    try:
        rows = read_table(content.decode(encoding), _COLUMNS, required=list(_COLUMNS))
    except ScheduleError as error:
        raise InvalidInputError(str(error), "file") from None
    except UnicodeError:
        message = f"the file is not {encoding} text; save it as CSV UTF-8, or give its encoding, such as cp932 or gbk"
        raise InvalidInputError(message, "encoding") from None
    except (LookupError, ValueError):
        raise InvalidInputError(f"there is no encoding {encoding[:40]!r}", "encoding") from None
    if not rows:
        raise InvalidInputError("the file has no channels below its header", "file")
    return [Located(f"line {row.line}", row.cells["recorder"], row.cells["stream"]) for row in rows]

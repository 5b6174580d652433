"""What a schedule's due times become: runs, or gaps that say why not. Pure, and every due time is one or the other."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tickwork.model.runs import Cause, Gap, RunState
from tickwork.schedules.timetable import Timetable, timetable

# One schedule that is far behind must not hold up the rest of its turn.
MAX_DUE_TIMES_PER_TURN = 200
# A paused schedule's record is brought up to date this often, not at every due time.
PAUSED_WAKE_MS = 10_000


class DueSchedule(NamedTuple):
    trigger_id: int
    workflow_id: int
    timing: str
    next_due_at: int
    overlap: str
    catchup: str
    max_waiting: int
    runs_left: int | None
    variables: str | None
    gap_run_id: int | None
    """The record of the gap that the schedule's last due time fell in."""
    gap_cause: str | None
    paused_by: str | None
    unfinished: int
    """Runs in the schedule's overlap gate, without the backfilled ones."""
    backfilling: bool = False
    """A backfilled run holds the gate. It makes a due time wait, and never makes one be skipped."""


class Start(NamedTuple):
    due_at: int
    behind_overlap: bool


@dataclass(slots=True)
class Firing:
    schedule: DueSchedule
    entries: list[Start | Gap] = field(default_factory=list)
    """In the order of their due times."""
    next_due_at: int | None = None
    wake_at: int | None = None
    runs_left: int | None = None
    replaces: bool = False
    """The schedule's unfinished runs are to be cancelled."""

    def add_gap(self, gap: Gap) -> None:
        last = self.entries[-1] if self.entries else None
        if isinstance(last, Gap) and last.cause == gap.cause:
            self.entries[-1] = last._replace(last_due_at=gap.last_due_at, size=last.size + gap.size)
        else:
            self.entries.append(gap)

    def pass_over(self, table: Timetable, until: int, state: RunState, cause: Cause, reason: str) -> None:
        """Account for every due time up to `until` as one gap."""
        first = self.next_due_at
        if first is None or first > until:
            return
        last = table.last_due(first, until) or first
        self.add_gap(Gap(state, cause, reason, first, last, 1 + table.count(first, until)))
        self.next_due_at = self.wake_at = table.next_after(until)


def plan_firing(schedule: DueSchedule, now: int, awake_since: int) -> Firing:
    """`awake_since` is how long some scheduler has been alive without a break. What fell due before is downtime."""
    if schedule.paused_by is not None:
        firing = plan_settling(schedule, now)
        if firing.wake_at is not None:
            firing.wake_at = max(firing.wake_at, now + PAUSED_WAKE_MS)
        return firing
    table = timetable(schedule.timing)
    firing = Firing(schedule, [], schedule.next_due_at, None, schedule.runs_left)
    if schedule.next_due_at < awake_since:
        _miss_downtime(firing, table, min(awake_since - 1, now))
    _start_due_times(firing, table, now, awake_since)
    firing.wake_at = firing.next_due_at
    return firing


def plan_settling(schedule: DueSchedule, now: int) -> Firing:
    """Account for the due times of a schedule that is paused, or about to be changed, without starting any."""
    due_at = schedule.next_due_at
    firing = Firing(schedule, [], due_at, due_at, schedule.runs_left)
    if schedule.paused_by is not None:
        state, cause, reason = RunState.SKIPPED, Cause.PAUSE, f"paused by {schedule.paused_by}"
    else:
        state, cause, reason = RunState.MISSED, Cause.EDIT, "the schedule was changed before a scheduler reached it"
    firing.pass_over(timetable(schedule.timing), now, state, cause, reason)
    return firing


def _miss_downtime(firing: Firing, table: Timetable, until: int) -> None:
    schedule = firing.schedule
    keep = {"none": 0, "latest": 1, "all": max(schedule.max_waiting, 1)}[schedule.catchup]
    caught_up = table.latest(schedule.next_due_at - 1, until, keep) if keep else []
    reason = f"no scheduler was running (catchup: {schedule.catchup})"
    firing.pass_over(table, caught_up[0] - 1 if caught_up else until, RunState.MISSED, Cause.DOWNTIME, reason)


def _start_due_times(firing: Firing, table: Timetable, now: int, awake_since: int) -> None:
    schedule = firing.schedule
    unfinished = schedule.unfinished
    for _ in range(MAX_DUE_TIMES_PER_TURN):
        due_at = firing.next_due_at
        if due_at is None or due_at > now:
            return
        firing.next_due_at = table.next_after(due_at)
        if table.may_skip and (skip := table.skip_reason(due_at)):
            firing.add_gap(Gap(RunState.SKIPPED, Cause(skip.cause), skip.text, due_at, due_at))
            continue
        overlap = schedule.overlap
        if overlap != "allow" and due_at < awake_since and schedule.catchup == "all":
            # Caught-up runs arrive together, so any other policy would throw away all but one.
            overlap = "queue"
        behind = unfinished > 0 and overlap != "allow"
        if behind and (reason := overlap_refusal(overlap, unfinished, schedule.max_waiting)):
            firing.add_gap(Gap(RunState.SKIPPED, Cause.OVERLAP, reason, due_at, due_at))
            continue
        firing.entries.append(Start(due_at, behind or bool(schedule.backfilling)))
        unfinished += 1
        if firing.runs_left is not None:
            firing.runs_left -= 1
            if firing.runs_left <= 0:
                firing.next_due_at = None
        if overlap == "replace":
            # The next due time replaces this run, which has to be stored first.
            firing.replaces = behind
            return


def overlap_refusal(overlap: str, unfinished: int, max_waiting: int) -> str | None:
    if overlap == "skip":
        return "the schedule's last run was unfinished (overlap: skip)"
    if overlap == "queue" and unfinished > max_waiting:
        return f"{max_waiting} runs already waited behind the schedule's last run (overlap: queue, max_waiting)"
    return None

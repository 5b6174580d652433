"""Findings, and what there is to say about one run or one gap."""

from collections.abc import Sequence
from datetime import datetime

from tickwork.engine.waiting import explain_waits
from tickwork.model.durations import format_duration
from tickwork.model.lanes import labels_of
from tickwork.model.runs import BACKFILL_RANK, Cause
from tickwork.model.values import Json
from tickwork.operations.views import View, moment
from tickwork.operations.why_phrases import OPTIONAL_PARTS, PHRASES
from tickwork.schedules.days import day_date
from tickwork.schedules.phrases import LANGUAGES, Phrases
from tickwork.schedules.timetable import Timetable, timetable
from tickwork.store.due_history import run_before
from tickwork.store.history import StoredRun, earlier_attempts
from tickwork.store.nodes import nodes_by_id
from tickwork.store.transaction import Transaction

LATE_MS = 5000


class Finding(View):
    kind: str
    text: str
    trigger: str | None
    run: int | None
    parameters: dict[str, Json]
    """What the text was made from. Times are in ISO 8601."""


class Findings:
    """Collects findings in one language, with times in one zone."""

    def __init__(self, tx: Transaction, lang: str, zone: str) -> None:
        self.found: list[Finding] = []
        self.say = Phrases(lang)
        self.zone = zone
        self._tx = tx
        self._column = LANGUAGES.index(self.say.lang)

    def time(self, instant: int | None) -> datetime | None:
        return moment(instant, self.zone)

    def add(self, kind: str, trigger: str | None = None, run: int | None = None, **parameters: Json) -> None:
        words = {name: _shown(value) for name, value in parameters.items()}
        for (part, name), forms in OPTIONAL_PARTS.items():
            words[part] = forms[self._column].format(words[name]) if parameters.get(name) else ""
        facts = {name: each.isoformat() if isinstance(each, datetime) else each for name, each in parameters.items()}
        text = PHRASES[kind][self._column].format(run=run, **words)
        finding = Finding(kind=kind, text=text, trigger=trigger, run=run, parameters=facts)
        if finding not in self.found:
            self.found.append(finding)

    def day_off(self, table: Timetable, time: int) -> dict[str, str]:
        """The calendar, and what the day is called."""
        calendar, day = table.timing.calendar, day_date(table.day_of(time))
        assert calendar is not None
        name = calendar.holiday_name(day, self.say.lang)
        other = self.say("own closed day") if day in calendar.closed else self.say.weekday(day.weekday())
        return {"calendar": calendar.name, "day": name or other}

    def add_runs(self, runs: Sequence[StoredRun]) -> None:
        """A gap among them is told by its last due time."""
        waits = explain_waits(self._tx, runs)
        for run in runs:
            if run.cause is not None:
                self.add_gap(run, run.last_due_at or run.due_at)
                continue
            due = self.time(run.due_at)
            if wait := waits.get(run.id):
                needs = {"labels": labels_of(run.lane), "limit": run.capacity, "place": wait.place}
                ready = self.time(run.ready_at)
                self.add(f"waits_{wait.kind}", run.trigger, run.id, due=due, reason=wait.text, time=ready, **needs)
            else:
                self.add(run.state, run.trigger, run.id, due=due, started=self.time(run.started_at), reason=run.reason)
            if run.rank == BACKFILL_RANK:
                self.add("backfilled", run.trigger, run.id, who=run.started_by, time=self.time(run.created_at))
                continue
            if run.started_by is not None:
                self.add("asked_for", run.trigger, run.id, who=run.started_by)
            self._add_lateness(run)

    def add_gap(self, gap: StoredRun, due: int) -> None:
        """`due` is the one of its due times that was asked about."""
        facts: dict[str, Json] = {"due": self.time(due), "reason": gap.reason}
        kind, ends = str(gap.cause), {"first": self.time(gap.due_at), "last": self.time(gap.last_due_at)}
        if kind == Cause.FILTER:
            facts["filter"] = str(gap.reason).removeprefix("left out by the filter: ")
        if kind == Cause.FILTER and gap.size > 1:
            # Items keep no timetable, so when each of them came is not known.
            self.add(
                "filter_stretch", gap.trigger, gap.id, count=gap.size, reason=gap.reason, filter=facts["filter"], **ends
            )
            return
        if kind == Cause.PAUSE:
            facts["who"] = str(gap.reason).removeprefix("paused by ")
        elif kind == Cause.OVERLAP:
            facts["last_run"] = run_before(self._tx, gap.trigger_id or 0, gap.due_at)
        elif kind == Cause.HOLIDAY and gap.timing and timetable(gap.timing).skip_reason(due):
            facts |= self.day_off(timetable(gap.timing), due)
        elif kind == Cause.HOLIDAY or kind not in PHRASES:
            # The calendar has changed since, so only the record knows what the day was.
            kind = "skipped"
        self.add(kind, gap.trigger, gap.id, **facts)
        if gap.size > 1:
            self.add("stretch", gap.trigger, gap.id, count=gap.size, **ends)

    def _add_lateness(self, run: StoredRun) -> None:
        earlier = earlier_attempts(self._tx, run.id) if run.attempt else []
        started_at = earlier[0].started_at if earlier else run.started_at
        if started_at is None or started_at - run.due_at < LATE_MS:
            return
        queued_at = max(run.created_at, run.due_at)
        ready_at = max(run.ready_at or 0, queued_at)
        worker = nodes_by_id(self._tx, [run.node_id or 0]).get(run.node_id or 0)
        up_at = max(worker.started_at if worker else 0, ready_at)
        # The longest stretch of the wait gives the reason. A retry has overwritten what would tell.
        stretches = [
            (queued_at - run.due_at, "late_scheduler", queued_at),
            (ready_at - queued_at, "late_gate", ready_at),
            (up_at - ready_at, "late_worker", up_at),
            (started_at - up_at, "late_slot", started_at),
        ]
        _, kind, time = (0, "late", started_at) if earlier else max(stretches)
        delay = format_duration((started_at - run.due_at) // 1000)
        self.add(kind, run.trigger, run.id, delay=delay, time=self.time(time), labels=labels_of(run.lane))


def _shown(value: Json) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}".removesuffix(":00")
    return ", ".join(value) if isinstance(value, list) else "" if value is None else str(value)

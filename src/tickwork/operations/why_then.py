"""What became of a workflow in one stretch of time. Records come first; the definition of the time fills the rest."""

import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from tickwork.definitions.drafting import draft_trigger, tuned
from tickwork.definitions.workflow import Workflow
from tickwork.model.errors import InvalidInputError
from tickwork.model.runs import Cause
from tickwork.model.workflows import StoredTrigger, StoredVersion, StoredWorkflow
from tickwork.operations.calendars import calendars_of
from tickwork.operations.why_findings import Findings
from tickwork.schedules.days import DAY_MS, HORIZON_DAYS
from tickwork.schedules.moves import first_move
from tickwork.schedules.preview import preview
from tickwork.schedules.timetable import Timetable, timetable
from tickwork.schedules.wording import describe
from tickwork.store.audit import last_change
from tickwork.store.due_history import other_starts, runs_due, version_at
from tickwork.store.history import StoredRun
from tickwork.store.nodes import live_nodes
from tickwork.store.pruned_history import pruned_until
from tickwork.store.transaction import Transaction

# For each trigger, and again for the runs that none started.
MAX_RUNS = 10


def add_standing(
    tx: Transaction, findings: Findings, workflow: StoredWorkflow, version: StoredVersion | None, time: int
) -> bool:
    """Say so if the workflow was not there or switched off at that time. True if it was in service."""
    actions = ("workflow.create", "workflow.retire")
    change = last_change(tx, workflow.route.workspace_id, workflow.name, actions, time)
    if version is None:
        findings.add("not_created", time=findings.time(workflow.created_at))
    elif change is not None and change.action == "workflow.retire":
        findings.add("retired", who=change.who, time=findings.time(change.at))
    elif not json.loads(version.definition).get("enabled", True):
        findings.add("disabled", who=version.author, time=findings.time(version.created_at))
    else:
        return True
    return False


def add_timetable_notes(findings: Findings, trigger: str, table: Timetable, due: int) -> None:
    """The preview's marks for a due time that runs."""
    for time in preview(table.timing, due - 1, 1, findings.say.lang).times:
        for mark in time.marks if time.due == due else ():
            findings.add(f"{mark.kind}_mark", trigger, due=findings.time(due), mark=mark.text)


class Inquiry:
    """Into the range (after, until]."""

    def __init__(self, tx: Transaction, findings: Findings, workflow: StoredWorkflow, after: int, until: int) -> None:
        self._tx = tx
        self._findings = findings
        self._workflow = workflow
        self._after = after
        self._until = until
        self._told: set[int] = set()

    def explain(self, triggers: Sequence[StoredTrigger], whole: bool) -> None:
        """With `whole`, these are all the workflow's triggers, and runs that none of them started count too."""
        tx, findings, workflow = self._tx, self._findings, self._workflow
        version = version_at(tx, workflow.id, self._until)
        in_service = add_standing(tx, findings, workflow, version, self._until)
        timings = self._timings(version, triggers) if version and in_service else {}
        for trigger in triggers:
            timing = timings.get(trigger.name)
            table = timetable(timing) if timing else None
            recorded = self._add_records(trigger, table, self._after, self._until)
            if table is not None:
                self._add_schedule(trigger, table, recorded)
            elif trigger.name in timings and not recorded and not self._add_pruned(trigger, self._after + 1):
                self._add_silence(trigger)
        if whole:
            others = other_starts(tx, workflow.id, self._after, self._until, MAX_RUNS + 1)
            findings.add_runs([run for run in others[:MAX_RUNS] if run.id not in self._told])
            if len(others) > MAX_RUNS:
                findings.add("more")
        if in_service and not timings:
            findings.add("on_request" if whole else "no_trigger")

    def _timings(self, version: StoredVersion, triggers: Sequence[StoredTrigger]) -> dict[str, str | None]:
        """By name, for the triggers that there were at the time."""
        now = {each.name: each for each in triggers}
        timings = {
            each.name: each.timing
            for each in triggers
            if each.timed_at <= self._until < (each.retired_at or self._until + 1)
        }
        if version.id == self._workflow.version.id:
            return timings
        declared = Workflow.from_data(json.loads(version.definition))
        calendars = calendars_of(self._tx, self._workflow.route.workspace_id)
        for name, trigger in zip(declared.trigger_names, tuned(declared, version.overrides).triggers, strict=True):
            if name in now and name not in timings:
                # Its calendar may be gone by now.
                with suppress(InvalidInputError):
                    timings[name] = draft_trigger(declared.id, name, trigger, calendars, now[name].default_zone).timing
        return timings

    def _add_records(self, trigger: StoredTrigger, table: Timetable | None, after: int, until: int) -> list[StoredRun]:
        records = []
        for record in runs_due(self._tx, trigger.id, after, until, MAX_RUNS + 1):
            due: int | None = record.due_at
            if record.due_at <= after and record.cause != Cause.FILTER:
                # A stretch may pass over the range without a due time in it.
                last = record.last_due_at or record.due_at
                due = next(table.between(after, min(until, last)), None) if table else last if last <= until else None
            if due is None:
                continue
            records.append(record)
            if len(records) > MAX_RUNS:
                self._findings.add("more")
            elif record.cause is not None:
                self._findings.add_gap(record, due)
            else:
                self._told.add(record.id)
                self._findings.add_runs([record])
        return records

    def _add_schedule(self, trigger: StoredTrigger, table: Timetable, records: Sequence[StoredRun]) -> None:
        findings = self._findings
        due_times = list(islice(table.between(self._after, self._until), MAX_RUNS + 1))
        for due in due_times[:MAX_RUNS]:
            self._add_due_time(trigger, table, due, records)
        if len(due_times) > MAX_RUNS:
            findings.add("more")
        if due_times:
            return
        if move := first_move(table, self._after, self._until):
            ends = {"origin": findings.time(move.origin), "due": findings.time(move.due)}
            findings.add("moved_by_holiday", trigger.name, None, **ends, **findings.day_off(table, move.origin))
            moved = self._add_records(trigger, table, move.due - 1, move.due)
            self._add_due_time(trigger, table, move.due, moved, marks=False)
        elif not records:
            words = describe(table.timing, findings.say.lang)
            findings.add("not_due", trigger.name, schedule=words, zone=table.timing.timezone)
            floor = self._after - HORIZON_DAYS * DAY_MS
            for due in table.latest(floor, self._after, 1):
                findings.add("due_before", trigger.name, due=findings.time(due))
            if (following := table.next_run_after(self._until)) is not None:
                findings.add("due_after", trigger.name, due=findings.time(following))

    def _add_due_time(
        self, trigger: StoredTrigger, table: Timetable, due: int, records: Sequence[StoredRun], marks: bool = True
    ) -> None:
        if not any(record.due_at <= due <= (record.last_due_at or record.due_at) for record in records):
            self._add_unrecorded(trigger, table, due)
        if marks:
            add_timetable_notes(self._findings, trigger.name, table, due)

    def _add_unrecorded(self, trigger: StoredTrigger, table: Timetable, due: int) -> None:
        tx, findings, workflow, name = self._tx, self._findings, self._workflow, trigger.name
        ahead = trigger.next_due_at is not None and due >= trigger.next_due_at
        if not add_standing(tx, findings, workflow, version_at(tx, workflow.id, due), due):
            return
        if due <= trigger.created_at:
            findings.add("no_trigger", name)
        elif skip := table.skip_reason(due):
            facts = findings.day_off(table, due) if skip.cause == "holiday" else {}
            findings.add(skip.cause, name, None, due=findings.time(due), reason=skip.text, **facts)
        elif ahead and (who := workflow.paused_by or trigger.paused_by):
            findings.add("paused" if due > tx.now else "pause", name, who=who, due=findings.time(due))
        elif ahead:
            findings.add("coming" if due > tx.now else "not_reached", name, due=findings.time(due))
            if trigger.problem:
                findings.add("problem", name, reason=trigger.problem)
            if not any(node.fires_schedules for node in live_nodes(tx)):
                findings.add("no_scheduler")
        elif not self._add_pruned(trigger, due):
            kind = "ended" if trigger.runs_left == 0 else "dormant" if workflow.dormant else "no_record"
            findings.add(kind, name, due=findings.time(due))

    def _add_pruned(self, trigger: StoredTrigger, time: int) -> bool:
        pruned = pruned_until(self._tx, [trigger.id]).get(trigger.id)
        if pruned is None or time > pruned:
            return False
        self._findings.add("pruned", trigger.name, time=self._findings.time(pruned))
        return True

    def _add_silence(self, trigger: StoredTrigger) -> None:
        findings, workflow = self._findings, self._workflow
        actions = ("workflow.pause", "workflow.resume")
        change = last_change(self._tx, workflow.route.workspace_id, workflow.name, actions, self._until)
        if change is not None and change.action == "workflow.pause":
            findings.add("pause", trigger.name, who=change.who, due=findings.time(self._after + 1))
        elif self._after >= self._tx.now:
            findings.add("awaits_boot" if trigger.kind == "boot" else "awaits_item", trigger.name, source=trigger.kind)
        else:
            findings.add("no_boot" if trigger.kind == "boot" else "no_item", trigger.name)
        if trigger.problem:
            findings.add("problem", trigger.name, reason=trigger.problem)

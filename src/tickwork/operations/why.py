"""Why a workflow did or did not start at some time, or what it waits for now."""

from collections.abc import Sequence

from tickwork.engine.attempt import zone_of
from tickwork.model.errors import InvalidInputError
from tickwork.model.lanes import labels_of
from tickwork.model.workflows import StoredTrigger, StoredWorkflow
from tickwork.operations.caller import Caller
from tickwork.operations.finding import find_trigger, find_workflow
from tickwork.operations.views import Moment, View, moment
from tickwork.operations.why_findings import Finding, Findings
from tickwork.operations.why_then import MAX_RUNS, Inquiry, add_standing, add_timetable_notes
from tickwork.schedules.errors import ScheduleError
from tickwork.schedules.spans import parse_spans
from tickwork.schedules.timetable import timetable
from tickwork.schedules.zones import zone as named_zone
from tickwork.store.due_history import ever_declared_triggers, last_finished, unfinished_runs
from tickwork.store.nodes import live_nodes
from tickwork.store.transaction import Transaction
from tickwork.store.triggers import keyed_schedules

MAX_KEYED_SCHEDULES = 20


class Why(View):
    workflow: str
    at: Moment | None
    timezone: str
    """The zone of every time in the findings."""
    findings: list[Finding]


def why(
    caller: Caller,
    name: str,
    at: str | None = None,
    *,
    trigger: str | None = None,
    lang: str = "en",
    timezone: str | None = None,
) -> Why:
    """`at` stands for as much as it spells: a day, a minute or a second. Its default zone is the schedule's."""
    with caller.database.snapshot() as tx:
        workflow = find_workflow(tx, caller, name, retired=True)
        keyed = keyed_schedules(tx, workflow.id, "", MAX_KEYED_SCHEDULES + 1) if trigger is None else []
        if trigger is None:
            triggers = [*ever_declared_triggers(tx, workflow.id), *keyed[:MAX_KEYED_SCHEDULES]]
        else:
            triggers = [find_trigger(tx, workflow, trigger, retired=True)]
        timings = (each.timing for each in sorted(triggers, key=lambda each: bool(each.retired_at)) if each.timing)
        try:
            zone = named_zone(timezone).key if timezone else zone_of(next(timings, None))
            findings = Findings(tx, lang, zone)
            spans = None if at is None else parse_spans(at, zone, tx.now)
        except ScheduleError as error:
            raise InvalidInputError(str(error), "at" if error.field == "time" else error.field) from None
        if spans is None:
            _explain_now(tx, findings, workflow, [each for each in triggers if each.retired_at is None], trigger)
        else:
            if spans.clocks is not None:
                time = findings.time(spans.ranges[0][0] + 1)
                findings.add(f"clock_{spans.clocks}", zone=zone, clock=spans.clock, time=time)
            for after, until in spans.ranges:
                Inquiry(tx, findings, workflow, after, until).explain(triggers, whole=trigger is None)
        if len(keyed) > MAX_KEYED_SCHEDULES:
            findings.add("more")
        asked = None if spans is None else moment(spans.ranges[0][0] + 1, zone)
        return Why(workflow=workflow.name, at=asked, timezone=zone, findings=findings.found)


def _explain_now(
    tx: Transaction, findings: Findings, workflow: StoredWorkflow, triggers: Sequence[StoredTrigger], only: str | None
) -> None:
    add_standing(tx, findings, workflow, workflow.version, tx.now)
    if workflow.dormant:
        findings.add("dormant")
    if workflow.paused_by and workflow.retired_at is None:
        findings.add("paused", who=workflow.paused_by, time=findings.time(workflow.paused_at))
    trigger_id = None if only is None or not triggers else triggers[0].id
    unfinished = unfinished_runs(tx, workflow.id, trigger_id, MAX_RUNS + 1)
    if workflow.active and triggers:
        nodes = live_nodes(tx)
        if not any(node.fires_schedules for node in nodes):
            findings.add("no_scheduler")
        if not (unfinished or any(node.serves(workflow.route.lane) for node in nodes)):
            findings.add("no_worker", labels=labels_of(workflow.route.lane))
    findings.add_runs(unfinished[:MAX_RUNS])
    if len(unfinished) > MAX_RUNS:
        findings.add("more")
    findings.add_runs(last_finished(tx, workflow.id, trigger_id))
    if workflow.active and not triggers:
        findings.add("on_request")
    for trigger in triggers if workflow.active and not workflow.paused_by else ():
        _add_what_comes(tx, findings, trigger)


def _add_what_comes(tx: Transaction, findings: Findings, trigger: StoredTrigger) -> None:
    if trigger.problem:
        findings.add("problem", trigger.name, reason=trigger.problem)
    elif trigger.paused_by:
        findings.add("paused", trigger.name, who=trigger.paused_by)
    elif trigger.timing is None:
        findings.add("awaits_boot" if trigger.kind == "boot" else "awaits_item", trigger.name, source=trigger.kind)
    elif trigger.next_due_at is None:
        findings.add("ended", trigger.name)
    else:
        table = timetable(trigger.timing)
        if trigger.next_due_at <= tx.now:
            findings.add("not_reached", trigger.name, due=findings.time(trigger.next_due_at))
        if (due := table.next_run_after(max(trigger.next_due_at - 1, tx.now))) is not None:
            findings.add("coming", trigger.name, due=findings.time(due))
            add_timetable_notes(findings, trigger.name, table, due)
        elif trigger.next_due_at > tx.now:
            findings.add("ended", trigger.name)

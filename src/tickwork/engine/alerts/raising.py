"""From what happened to alert rows, inside the caller's transaction."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from tickwork.engine.alerts import grouping
from tickwork.engine.alerts.audience import Audience, as_recipients
from tickwork.engine.alerts.grouping import Telling
from tickwork.model.values import shorten, storable
from tickwork.store.alert_incidents import delete_incidents, incidents_for_update, save_incidents
from tickwork.store.alert_records import AlertKind, Facts, Incident, IncidentKey, NewAlert
from tickwork.store.alerts import add_alerts, take_notice_key
from tickwork.store.progress import read_output
from tickwork.store.queue import fit_reason
from tickwork.store.transaction import Transaction
from tickwork.store.workflows import workflows_by_id

MAX_OUTPUT_CHARACTERS = 64_000
MAX_EXCERPT_CHARACTERS = 2000


class Change(NamedTuple):
    key: IncidentKey
    facts: Facts | None
    """None when the trouble has ended."""


def notice(tx: Transaction, workflow_id: int, key: str, text: str) -> bool:
    """Tell those who hear of the workflow's failures, once for each key. True if this was the once."""
    if is_new := take_notice_key(tx, workflow_id, storable(key)):
        facts = Facts(tx.now, reason=fit_reason(text))
        _raise(tx, [Telling(IncidentKey(workflow_id, AlertKind.NOTICE), AlertKind.NOTICE, facts)])
    return is_new


def record(tx: Transaction, changes: Sequence[Change], woken: Sequence[IncidentKey] = ()) -> None:
    """Apply the changes in their order, and raise what is then due of their incidents and of the `woken` ones."""
    if not changes and not woken:
        return
    incidents = incidents_for_update(tx, {*woken, *(change.key for change in changes)})
    tellings = [grouping.tell(incidents[key], tx.now) for key in woken if key in incidents]
    for key, facts in changes:
        incident = incidents.get(key)
        if facts is not None:
            incident = incidents[key] = incident or Incident(key, facts, tx.now, tx.now)
            grouping.occur(incident, facts, tx.now)
        elif incident is None:
            continue
        else:
            grouping.clear(incident, tx.now)
        tellings.append(grouping.tell(incident, tx.now))
    forgotten = {key for key, incident in incidents.items() if grouping.is_forgotten(incident, tx.now)}
    delete_incidents(tx, forgotten)
    save_incidents(tx, [incident for key, incident in incidents.items() if key not in forgotten])
    _raise(tx, list(filter(None, tellings)))


def _raise(tx: Transaction, tellings: Sequence[Telling]) -> None:
    if not tellings:
        return
    # Today's definition decides, so somebody who has been taken off a workflow hears no more of it.
    workflows = workflows_by_id(tx, {telling.key.workflow_id for telling in tellings})
    audiences = {each.id: Audience(json.loads(each.version.definition)) for each in workflows.values()}
    failed = {facts.run_id for _, kind, facts in tellings if kind == AlertKind.FAILURE}
    alerts = []
    for key, kind, facts in tellings:
        workflow, audience = workflows[key.workflow_id], audiences[key.workflow_id]
        if kind == AlertKind.RECOVERY and facts.new and not audience.wants(kind):
            # These people do not hear of recoveries, but have yet to hear of the last trouble.
            kind, facts = AlertKind(key.kind), facts._replace(is_digest=True)
        if kind == AlertKind.OUTPUT and facts.run_id in failed and audience.wants(AlertKind.FAILURE):
            # The failure's alert carries the output.
            continue
        if kind in (AlertKind.FAILURE, AlertKind.OUTPUT, AlertKind.SUCCESS) and facts.run_id is not None:
            whole = audience.wants(AlertKind.OUTPUT) and kind != AlertKind.SUCCESS
            output = _output(tx, facts.run_id, MAX_OUTPUT_CHARACTERS if whole else MAX_EXCERPT_CHARACTERS)
            facts = facts._replace(output=output or None)
        if kind == AlertKind.DELAY:
            chosen = {each.casefold() for addresses in audience.delay_addresses.values() for each in addresses}
            recipients = as_recipients(each for each in key.audience.split(",") if each.casefold() in chosen)
        else:
            recipients = audience.recipients if audience.wants(kind) else []
        trusted = bool(workflow.version.trusted)
        alerts.append(NewAlert(workflow.route.workspace_id, workflow.id, kind, facts, recipients, trusted))
    add_alerts(tx, alerts)


def _output(tx: Transaction, run_id: int, limit: int) -> str:
    """Of the latest attempt that wrote any."""
    chunks = read_output(tx, run_id)
    return shorten("".join(chunk.text for chunk in chunks if chunk.attempt == chunks[-1].attempt), limit)

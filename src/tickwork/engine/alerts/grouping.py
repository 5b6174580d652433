"""When an incident becomes an alert: the first at once, then digests at growing intervals, then the recovery. Pure."""

from typing import NamedTuple

from tickwork.store.alert_records import AlertKind, Facts, Incident, IncidentKey

MINUTE = 60_000
HOUR = 60 * MINUTE
DIGEST_GAPS = (5 * MINUTE, 15 * MINUTE, HOUR, 4 * HOUR, 12 * HOUR, 24 * HOUR)
# Between alerts that change what the recipients believe. The first trouble and the first recovery never wait.
FLIP_GAPS = (0, 0, 5 * MINUTE, 15 * MINUTE, HOUR, 4 * HOUR)
REMINDER_GAP = 24 * HOUR
# An incident that has been over for this long is forgotten, so the next trouble is news again.
CALM = 6 * HOUR
# Twice what a crontab can ask for.
MAX_REPORTS_PER_HOUR = 120

# Not trouble: each is sent by itself, up to the hourly limit.
_REPORTS = (AlertKind.OUTPUT, AlertKind.SUCCESS)
# States rather than events: nothing need happen again for them to last.
_CONDITIONS = (AlertKind.TRIGGER, AlertKind.OVERDUE, AlertKind.BLOCKED)


class Telling(NamedTuple):
    key: IncidentKey
    kind: AlertKind
    facts: Facts


def occur(incident: Incident, facts: Facts, now: int) -> None:
    if incident.key.kind in _REPORTS and not incident.untold and now >= incident.opened_at + HOUR:
        incident.opened_at, incident.total = now, 0
    incident.facts, incident.changed_at, incident.ongoing = facts, now, True
    incident.total += 1
    incident.untold += 1


def clear(incident: Incident, now: int) -> None:
    if incident.ongoing:
        incident.changed_at, incident.ongoing = now, False


def tell(incident: Incident, now: int) -> Telling | None:
    """The alert that is due now, if one is. The incident then counts as told."""
    # After the clock has stepped back, a time in the future would silence the incident.
    incident.told_at, incident.opened_at = min(incident.told_at, now), min(incident.opened_at, now)
    due_at = _next_alert_at(incident)
    telling = None if due_at is None or due_at > now else _tell(incident, now)
    if telling is not None:
        due_at = _next_alert_at(incident)
    incident.wake_at = _forget_at(incident) if due_at is None else due_at
    return telling


def is_forgotten(incident: Incident, now: int) -> bool:
    forget_at = _forget_at(incident)
    return forget_at is not None and forget_at <= now and _next_alert_at(incident) is None


def _next_alert_at(incident: Incident) -> int | None:
    if incident.key.kind in _REPORTS:
        if not incident.untold:
            return None
        return 0 if incident.total <= MAX_REPORTS_PER_HOUR else incident.opened_at + HOUR
    flip_gap = _gap(FLIP_GAPS, incident.flips)
    if incident.untold and incident.ongoing and incident.told_ongoing:
        return incident.told_at + max(_gap(DIGEST_GAPS, incident.digests), flip_gap)
    if incident.untold or incident.ongoing != incident.told_ongoing:
        return incident.told_at + flip_gap
    return incident.told_at + REMINDER_GAP if incident.ongoing and incident.key.kind in _CONDITIONS else None


def _forget_at(incident: Incident) -> int | None:
    if incident.ongoing and incident.key.kind in (AlertKind.FAILURE, *_CONDITIONS):
        return None
    return max(incident.changed_at, incident.told_at) + CALM


def _gap(gaps: tuple[int, ...], count: int) -> int:
    return gaps[min(count, len(gaps) - 1)]


def _tell(incident: Incident, now: int) -> Telling:
    kind = AlertKind(incident.key.kind)
    facts = incident.facts._replace(new=incident.untold, total=incident.total, since=incident.opened_at)
    if kind in _REPORTS:
        facts = facts._replace(is_digest=incident.total > MAX_REPORTS_PER_HOUR)
    elif not incident.ongoing:
        facts = facts._replace(about=kind.value, recovered_at=incident.changed_at)
        kind, incident.flips = AlertKind.RECOVERY, incident.flips + 1
    elif not incident.told_ongoing:
        facts = facts._replace(is_digest=incident.untold > 1)
        incident.flips += 1
    else:
        facts = facts._replace(is_digest=True)
        incident.digests += bool(incident.untold)
    incident.told_at, incident.told_ongoing, incident.untold = now, incident.ongoing, 0
    return Telling(incident.key, kind, facts)

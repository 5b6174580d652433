"""The records that alerts are made of, as the store takes and gives them."""

import json
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, Self

from tickwork.model.values import storable


class AlertKind(StrEnum):
    FAILURE = "failure"
    DELAY = "delay"
    BLOCKED = "blocked"
    OVERDUE = "overdue"
    TRIGGER = "trigger"
    ITEM = "item"
    RECOVERY = "recovery"
    OUTPUT = "output"
    SUCCESS = "success"
    NOTICE = "notice"


class Channel(StrEnum):
    MAIL = "mail"
    CHAT = "chat"


class DeliveryState(StrEnum):
    WAITING = "waiting"
    SENT = "sent"
    FAILED = "failed"
    UNSENT = "unsent"
    """Nobody could try: mail was off, or no scheduler was up."""


class Facts(NamedTuple):
    """What an alert says. It is put into words when it is read, in the reader's language."""

    at: int
    timezone: str | None = None
    run_id: int | None = None
    trigger: str | None = None
    due_at: int | None = None
    state: str | None = None
    reason: str | None = None
    retry_at: int | None = None
    output: str | None = None
    place: int | None = None
    slots: int | None = None
    """Of the workers that could take a delayed run."""
    holders: tuple[tuple[str | None, int], ...] = ()
    """The workflows in those slots, with how many each holds. None stands for all that go unnamed."""
    labels: tuple[str, ...] = ()
    blocking_run_id: int | None = None
    within: int | None = None
    recovered_at: int | None = None
    about: str | None = None
    """The kind of trouble that a recovery ends."""
    is_digest: bool = False
    new: int = 1
    """How often it happened since the last alert."""
    total: int = 1
    since: int | None = None

    def to_text(self) -> str:
        given = {name: value for name, value in self._asdict().items() if value is not None}
        return storable(json.dumps(given, ensure_ascii=False))

    @classmethod
    def from_text(cls, text: str) -> Self:
        return cls(**json.loads(text))


class IncidentKey(NamedTuple):
    workflow_id: int
    kind: str
    audience: str = ""
    """For a delay, the addresses that its schedule chose, with commas between."""


@dataclass(slots=True)
class Incident:
    key: IncidentKey
    facts: Facts
    """Of the latest occurrence."""
    opened_at: int
    changed_at: int
    told_at: int = 0
    ongoing: bool = False
    told_ongoing: bool = False
    """What the recipients believe."""
    total: int = 0
    untold: int = 0
    digests: int = 0
    flips: int = 0
    """The alerts so far that told of a start or an end."""
    wake_at: int | None = None


class Recipient(NamedTuple):
    channel: Channel
    name: str
    """An address, or a connection's name."""


class NewAlert(NamedTuple):
    workspace_id: int
    workflow_id: int
    kind: AlertKind
    facts: Facts
    recipients: list[Recipient]
    trusted: bool


class StoredAlert(NamedTuple):
    id: int
    workspace_id: int
    workspace: str
    workflow: str
    title: str | None
    kind: AlertKind
    created_at: int
    facts: Facts


class Delivery(NamedTuple):
    id: int
    alert_id: int
    channel: str
    recipient: str
    trusted: bool
    state: str
    tries: int
    next_at: int | None
    sent_at: int | None
    error: str | None

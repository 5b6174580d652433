"""Who is told of what, read from a definition without parsing its steps."""

from collections.abc import Iterable
from functools import cached_property

from tickwork.definitions.schedule import Schedule
from tickwork.definitions.workflow import Chat, Notify, Workflow
from tickwork.model.values import Json
from tickwork.store.alert_records import AlertKind, Channel, Recipient

# Trouble without an event of its own in `notify.on` goes with "failure".
_EVENTS = {
    AlertKind.FAILURE: {"failure"},
    AlertKind.OVERDUE: {"failure"},
    AlertKind.TRIGGER: {"failure"},
    AlertKind.ITEM: {"failure"},
    AlertKind.NOTICE: {"failure"},
    AlertKind.BLOCKED: {"failure", "blocked"},
    AlertKind.RECOVERY: {"recovery"},
    AlertKind.OUTPUT: {"output"},
    AlertKind.SUCCESS: {"success"},
}


class Audience:
    def __init__(self, definition: Json) -> None:
        self._definition = definition
        self._notify = Notify.model_validate(definition.get("notify") or {})
        self.events = frozenset(self._notify.on)

    def wants(self, kind: AlertKind) -> bool:
        return not self.events.isdisjoint(_EVENTS[kind])

    @cached_property
    def recipients(self) -> list[Recipient]:
        collaborators = self._definition.get("collaborators") or []
        unchecked = Workflow.model_construct(id="", steps=[], collaborators=collaborators, notify=self._notify)
        return as_recipients(unchecked.recipients)

    @cached_property
    def delay_addresses(self) -> dict[str, list[str]]:
        """By the schedule's name."""
        chosen = [each for each in self._definition.get("triggers") or () if each.get("notify_delay")]
        return {schedule.name: schedule.notify_delay for schedule in map(Schedule.model_validate, chosen)}


def as_recipients(named: Iterable[str | Chat]) -> list[Recipient]:
    found: dict[object, Recipient] = {}
    for each in named:
        if isinstance(each, Chat):
            found[each] = Recipient(Channel.CHAT, each.connection)
        else:
            found.setdefault(each.casefold(), Recipient(Channel.MAIL, each))
    return list(found.values())

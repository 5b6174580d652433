"""From the rows that a program gives to keyed schedules as the store takes them. Each timing is parsed once."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from tickwork.definitions.drafting import Calendars, draft_trigger
from tickwork.definitions.faults import keys_of, unknown_key
from tickwork.definitions.schedule import Schedule
from tickwork.definitions.workflow import Workflow
from tickwork.model.errors import InvalidInputError
from tickwork.model.values import Json
from tickwork.model.workflows import TriggerDraft
from tickwork.operations.starting import encode_variables

DECLARED_SCHEDULE = "schedule"
"""The trigger id of a task's own schedule. No key may be this, since the task may come to declare one."""
MAX_KEY_CHARACTERS = 200

_KEYS = [key for key in keys_of(Schedule) if key not in ("id", "description", "boot", "notify_delay")]


class KeyedDraft(NamedTuple):
    draft: TriggerDraft
    schedule: Schedule


def check_key(key: object) -> str:
    text = str(key) if type(key) is int else key
    if not (isinstance(text, str) and 0 < len(text) <= MAX_KEY_CHARACTERS and _is_one_line(text)):
        message = f"a key is a whole number, or a line of 1 to {MAX_KEY_CHARACTERS} characters, not {key!r:.60}"
        raise InvalidInputError(message, "key")
    return text


def _is_one_line(text: str) -> bool:
    return text.isprintable() or text.replace("\u3000", "").replace("\xa0", "").isprintable()


class KeyedDrafter:
    def __init__(self, workflow: str, calendars: Calendars) -> None:
        self._workflow = workflow
        self._calendars = cache(calendars)
        self._parsed: dict[str, KeyedDraft] = {}

    def draft(self, row: Mapping[str, Json]) -> KeyedDraft:
        if not isinstance(row, Mapping):
            raise InvalidInputError(f"expected a dict with a key and a timing, not {type(row).__name__}")
        timing = dict(row)
        key, variables = check_key(timing.pop("key", None)), encode_variables(timing.pop("variables", None))
        if (parsed := self._parsed.get(spelling := repr(timing))) is None:
            parsed = self._parsed[spelling] = self._parse(timing)
        draft, schedule = parsed
        if schedule.spread is not None:
            draft = draft_trigger(self._workflow, key, schedule, self._calendars, draft.default_zone)
        return KeyedDraft(TriggerDraft(key, draft.kind, variables, *draft[3:]), schedule)

    def in_zone(self, keyed: KeyedDraft, default_zone: str | None) -> TriggerDraft:
        draft = draft_trigger(self._workflow, keyed.draft.name, keyed.schedule, self._calendars, default_zone)
        return draft._replace(variables=keyed.draft.variables)

    def _parse(self, timing: dict[str, Json]) -> KeyedDraft:
        for name in timing:
            if name not in _KEYS:
                raise InvalidInputError(unknown_key(name, ["key", *_KEYS]), str(name))
        if timing.keys().isdisjoint(("cron", "every", "at")):
            raise InvalidInputError("a schedule needs one of cron, every and at")
        try:
            schedule = Schedule.model_validate(timing)
        except ValueError:
            # The slower way puts the fault in plain words, and takes a number where text is wanted.
            [trigger] = Workflow.from_data({"id": "x", "triggers": [timing], "steps": [{"text": "x"}]}).triggers
            assert isinstance(trigger, Schedule)
            schedule = trigger
        return KeyedDraft(draft_trigger(self._workflow, "", schedule, self._calendars), schedule)

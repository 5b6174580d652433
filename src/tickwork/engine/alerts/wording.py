"""An alert as a subject and a plain-text body, in its reader's language."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple
from urllib.parse import quote

from tickwork.engine.alerts.phrases import phrase
from tickwork.schedules.phrases import Phrases
from tickwork.schedules.wording import duration_in_words
from tickwork.schedules.zones import from_millis, machine_zone_name
from tickwork.store.alert_records import AlertKind, StoredAlert
from tickwork.store.history import MAX_COUNTED_PLACE
from tickwork.store.workspaces import DEFAULT_WORKSPACE

_PREFIX = "[Tickwork] "
_RULE = "-" * 40
_WITH_DIGEST_HEADLINE = (AlertKind.FAILURE, AlertKind.DELAY, AlertKind.ITEM, AlertKind.OUTPUT, AlertKind.SUCCESS)
_OF_AN_ENDED_RUN = (AlertKind.FAILURE, AlertKind.OUTPUT, AlertKind.SUCCESS)


class Message(NamedTuple):
    headline: str
    body: str

    @property
    def subject(self) -> str:
        return _PREFIX + self.headline


def word_alert(alert: StoredAlert, language: str, base_url: str) -> Message:
    words = _Wording(alert, language)
    paragraphs = [words.opening(), "\n".join(words.lines())]
    if output := alert.facts.output:
        paragraphs.append(f"{words.say('output line')}\n{output.rstrip()}")
    if alert.kind in (AlertKind.FAILURE, AlertKind.DELAY) and not alert.facts.is_digest:
        paragraphs.append(words.say("grouped"))
    return Message(words.headline(), "\n\n".join([*paragraphs, link_of(alert, base_url)]) + "\n")


def word_test(language: str, base_url: str) -> Message:
    return Message(phrase(language, "test"), f"{phrase(language, 'test body')}\n\n{base_url}\n")


def bundle(messages: Sequence[Message], language: str) -> Message:
    if len(messages) == 1:
        return messages[0]
    parts = ["\n".join(each.headline for each in messages) + "\n", *(each.body for each in messages)]
    return Message(phrase(language, "bundle", len(messages)), f"\n{_RULE}\n\n".join(parts))


def link_of(alert: StoredAlert, base_url: str) -> str:
    """To the run that the alert is about, else to its workflow."""
    facts = alert.facts
    is_about_one_run = facts.run_id is not None and alert.kind != AlertKind.RECOVERY and not facts.is_digest
    path = f"runs/{facts.blocking_run_id or facts.run_id}" if is_about_one_run else f"workflows/{quote(alert.workflow)}"
    query = "" if alert.workspace == DEFAULT_WORKSPACE else f"?workspace={quote(alert.workspace, safe='')}"
    return f"{base_url}/{path}{query}"


class _Wording:
    def __init__(self, alert: StoredAlert, language: str) -> None:
        self.say = partial(phrase, language)
        self._alert = alert
        self._facts = alert.facts
        self._language = language
        self._name = (
            self.say("titled", " ".join(alert.title.split()), alert.workflow) if alert.title else alert.workflow
        )

    def headline(self) -> str:
        kind, facts = self._alert.kind, self._facts
        if facts.is_digest and kind in _WITH_DIGEST_HEADLINE:
            return self.say(f"{kind} digest", self._name, facts.new, count=facts.new)
        if kind == AlertKind.OVERDUE:
            return self.say(kind, self._name, self._duration(facts.within or 0))
        keys = {
            AlertKind.FAILURE: str(facts.state),
            AlertKind.DELAY: "no slot" if facts.slots else "no worker",
            AlertKind.RECOVERY: f"{facts.about} over",
        }
        return self.say(keys.get(kind, kind), self._name)

    def opening(self) -> str:
        kind, facts = self._alert.kind, self._facts
        lines = [self.headline()]
        if facts.is_digest and kind in _WITH_DIGEST_HEADLINE:
            lines.append(self.say("latest"))
        elif kind == AlertKind.DELAY:
            lines.append(self.say("no slot body" if facts.slots else "no worker body"))
        elif kind == AlertKind.BLOCKED:
            lines.append(self.say(f"{facts.state} body"))
        elif kind == AlertKind.NOTICE:
            lines.append(str(facts.reason))
        return "\n".join(lines)

    def lines(self) -> Iterator[str]:
        alert, facts, say = self._alert, self._facts, self.say
        yield say("workflow line", self._name)
        if alert.workspace != DEFAULT_WORKSPACE:
            yield say("workspace line", alert.workspace)
        if facts.trigger:
            yield say("trigger line", facts.trigger)
        if alert.kind == AlertKind.RECOVERY:
            yield say("recovered line", self._time(facts.recovered_at or facts.at))
            if facts.reason:
                yield say("last reason line", facts.reason)
        elif alert.kind != AlertKind.NOTICE:
            yield from self._occurrence()
        if facts.total > 1 and facts.since is not None and (facts.is_digest or alert.kind == AlertKind.RECOVERY):
            yield say("total line", facts.total, self._time(facts.since), count=facts.total)

    def _occurrence(self) -> Iterator[str]:
        kind, facts, say = self._alert.kind, self._facts, self.say
        if facts.run_id is not None:
            yield say("run line", facts.run_id)
        if facts.due_at is not None:
            yield say("expected line" if kind == AlertKind.OVERDUE else "due line", self._time(facts.due_at))
        if kind in _OF_AN_ENDED_RUN:
            yield say("ended line", self._time(facts.at))
        if facts.reason:
            yield say("reason line", facts.reason)
        if facts.retry_at is not None:
            yield say("retry line", self._time(facts.retry_at))
        if facts.blocking_run_id is not None:
            yield say("blocking line", facts.blocking_run_id)
        if kind == AlertKind.DELAY:
            yield say("place line", facts.place) if facts.place else say("far place line", MAX_COUNTED_PLACE)
        if facts.holders:
            holders = say("comma").join(say("holder", name or say("other holders"), n) for name, n in facts.holders)
            yield say("slots line", sum(count for _, count in facts.holders), facts.slots, holders)
        if facts.labels:
            yield say("labels line", say("comma").join(facts.labels))

    def _time(self, instant: int) -> str:
        zone = self._facts.timezone or machine_zone_name()
        return f"{from_millis(instant, zone):%Y-%m-%d %H:%M:%S} ({zone})"

    def _duration(self, ms: int) -> str:
        return duration_in_words(ms, Phrases(self._language))

"""A Celery app's beat schedule as workflows that send the same tasks at the same times."""

import hashlib
import json
import re
import sys
from collections.abc import Collection, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from tickwork.definitions.workflow import Workflow
from tickwork.model.durations import format_duration
from tickwork.model.errors import InvalidInputError
from tickwork.model.extras import missing_extra
from tickwork.model.templates import is_template
from tickwork.model.values import Json, Variables
from tickwork.model.workflows import VIDEO_PROJECT
from tickwork.schedules.days import runs
from tickwork.steps.celery import OPTIONS

_CRON_FIELDS = {
    "minute": range(60),
    "hour": range(24),
    "day_of_month": range(1, 32),
    "month_of_year": range(1, 13),
    "day_of_week": range(7),
}
_DURATIONS = ("countdown", "expires", "time_limit", "soft_time_limit")
# About how a message travels, and not what it asks for.
_DELIVERY_OPTIONS = ("serializer", "compression", "retry", "retry_policy", "delivery_mode", "mandatory", "immediate")


@dataclass(frozen=True, slots=True)
class BeatConversion:
    workflows: list[Workflow] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """The entries that became no workflow."""
    notes: list[str] = field(default_factory=list)


def load_celery_app(target: str) -> Any:
    """As `celery -A TARGET beat` finds and prepares it, so that entries which are added in code are there."""
    try:
        from celery import Celery
        from celery.app.utils import find_app
    except ImportError:
        raise missing_extra("celery", "Celery") from None
    try:
        # What the user's code prints must not land among the workflows.
        with redirect_stdout(sys.stderr):
            if isinstance(app := find_app(target), Celery):
                app.loader.init_worker()
                app.finalize()
                return app
    except (Exception, SystemExit) as error:
        raise InvalidInputError(f'"{target}" cannot be loaded: {type(error).__name__}: {error}') from None
    raise InvalidInputError(f'"{target}" is not a Celery app; for `app` in shop/celery.py, write shop.celery:app')


def convert_beat(app: Any, connection: str) -> BeatConversion:
    conversion = BeatConversion(notes=_notes(app))
    for name, entry in (app.conf.beat_schedule or {}).items():
        try:
            conversion.workflows.append(Workflow.from_data(_workflow(app, str(name), entry, connection)))
        except (ValueError, TypeError) as error:
            conversion.problems.append(f'"{name}" was not converted: {error}')
    if any("every" in each.to_data()["triggers"][0] for each in conversion.workflows):
        conversion.notes.append("beat counts an interval from its own start; here it falls on multiples of its length")
    return conversion


def _notes(app: Any) -> list[str]:
    conf, notes = app.conf, []
    if conf.beat_scheduler != "celery.beat:PersistentScheduler":
        notes.append(f"entries that {conf.beat_scheduler} keeps in a store of its own were not read")
    if not {"json", "application/json"}.intersection(conf.accept_content):
        notes.append('tasks are sent as JSON: add "json" to the workers\' accept_content')
    if conf.broker_transport_options.keys() & {"global_keyprefix", "priority_steps", "sep"}:
        notes.append("broker_transport_options rename the queues' keys, so these workers would not see the tasks")
    if conf.result_expires and str(conf.result_backend).startswith(("db+", "django-db", "file", "mongodb")):
        notes.append("beat also sends celery.backend_cleanup at 04:00 each day; add an entry for it")
    return notes


def _workflow(app: Any, name: str, entry: Mapping[str, Any], connection: str) -> dict[str, Json]:
    if not isinstance(entry, Mapping) or not entry.get("task"):
        raise ValueError("it names no task")
    literals: Variables = {}
    arguments = {key: _as_data(_as_json(entry[key]), literals) for key in ("args", "kwargs") if entry.get(key)}
    workflow_id = _workflow_id(name)
    return {
        "id": workflow_id,
        **({} if workflow_id == name else {"title": name[:100]}),
        **({"variables": literals} if literals else {}),
        "triggers": [{**_timing(app, entry.get("schedule")), "overlap": "allow"}],
        "steps": [{"celery": {"connection": connection, "task": entry["task"], **arguments, **_options(app, entry)}}],
    }


def _workflow_id(name: str) -> str:
    """Depends on the entry's name alone, so that importing again gives the same one."""
    if re.fullmatch(r"\w[\w.-]{0,39}", name, re.ASCII) and name != VIDEO_PROJECT:
        return name
    words = "-".join(re.findall("[a-z0-9]+", name.lower()))[:33].rstrip("-")
    return f"{words or 'beat'}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def _timing(app: Any, given: Any) -> dict[str, Json]:
    from celery.schedules import crontab, maybe_schedule, schedule

    timing = maybe_schedule(given, app=app) if isinstance(given, int | float | timedelta) else given
    # A subclass, or a clock of its own, may mean anything.
    if type(timing) not in (crontab, schedule):
        raise ValueError(f"its schedule is {type(timing).__name__}, and only crontab and intervals have an equal here")
    if timing.nowfun is not None:
        raise ValueError("its schedule reads a clock of its own (nowfun)")
    if type(timing) is schedule:
        return {"every": format_duration(timing.seconds)}
    cron = " ".join(_cron_field(getattr(timing, name), whole) for name, whole in _CRON_FIELDS.items())
    zone = app.conf.timezone or ("UTC" if app.conf.enable_utc else None)
    return {"cron": cron, "day_match": "all", **({"timezone": str(zone)} if zone else {})}


def _cron_field(values: Collection[int], whole: range) -> str:
    """From the values that Celery has worked out, since its text has a grammar of its own."""
    ordered = sorted(values)
    if len(ordered) > 2 and ordered == list(whole[:: (step := ordered[1] - ordered[0])]):
        return "*" if step == 1 else f"*/{step}"
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs(ordered))


def _options(app: Any, entry: Mapping[str, Any]) -> dict[str, Json]:
    """The task's own options and the app's routes are worked out here, since the step knows neither."""
    from celery.app.task import extract_exec_options

    task = app.tasks.get(entry["task"])
    given = {**(extract_exec_options(task) if task else {}), **(entry.get("options") or {})}
    given = {key: value for key, value in given.items() if value is not None and key not in _DELIVERY_OPTIONS}
    if task and task.ignore_result:
        given.setdefault("ignore_result", True)
    try:
        options = app.amqp.router.route(given, entry["task"], entry.get("args", ()), entry.get("kwargs", {}), task)
    except Exception as error:
        raise ValueError(f"it cannot be routed: {error}") from None
    options = {key: value for key, value in options.items() if value is not None and key not in _DELIVERY_OPTIONS}
    if unknown := sorted(options.keys() - OPTIONS):
        raise ValueError(f"the celery step has no option {', '.join(unknown)}")
    options |= _destination(options.pop("queue", None), options.pop("exchange", None), options.pop("routing_key", None))
    for key in options.keys() & _DURATIONS:
        if not isinstance(seconds := options.pop(key), int | float):
            raise ValueError(f"its {key} is not a number of seconds")
        if seconds or key == "expires":
            options[key] = format_duration(seconds)
    return {key: _as_json(options[key]) for key in OPTIONS if key in options}


def _destination(queue: Any, exchange: Any, routing_key: str | None) -> dict[str, str]:
    if queue is None:
        raise ValueError("it names an exchange but no queue")
    if queue.exchange is not None and queue.exchange.type == "fanout":
        raise ValueError("it is broadcast to every worker")
    if exchange and routing_key:
        return {"queue": queue.name, "exchange": getattr(exchange, "name", exchange), "routing_key": routing_key}
    if queue.exchange is not None and queue.exchange.type != "direct":
        return {"queue": queue.name, "exchange": queue.exchange.name, "routing_key": routing_key or queue.routing_key}
    return {"queue": queue.name}


def _as_json(value: object) -> Json:
    """As Celery writes it, so that a date or a decimal reaches the task as one."""
    from kombu.utils.json import dumps

    return json.loads(dumps(value))  # type: ignore[no-untyped-call]


def _as_data(value: Json, literals: Variables) -> Json:
    """Text that looks like a template moves to a variable, whose value is never rendered."""
    if isinstance(value, dict):
        return {key: _as_data(each, literals) for key, each in value.items()}
    if isinstance(value, list):
        return [_as_data(each, literals) for each in value]
    if not (isinstance(value, str) and is_template(value)):
        return value
    name = f"text_{len(literals) + 1}"
    literals[name] = value
    return f"{{{{ {name} }}}}"

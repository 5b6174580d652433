"""An operator's tuning of a workflow, kept apart from the definition so that it survives the next apply."""

from collections.abc import Sequence

from tickwork.model.values import Json

ALL_SCHEDULES = ""
_TIMINGS = ("every", "cron")


def tune_work(definition: dict[str, Json], overrides: dict[str, Json]) -> dict[str, Json]:
    """Apply `timeout`, and `batch_size` and `batch_timeout` to the steps that have items."""
    tuned = {**definition, "timeout": overrides["timeout"]} if "timeout" in overrides else dict(definition)
    batching = {key: overrides[key] for key in ("batch_size", "batch_timeout") if key in overrides}
    tuned["steps"] = [
        {**step, **batching} if step.get("for_each") or step.get("items") else step for step in definition["steps"]
    ]
    return tuned


def tune_schedules(definition: dict[str, Json], names: Sequence[str], overrides: dict[str, Json]) -> dict[str, Json]:
    """Apply `schedules`: `every`, `cron` and `overlap`, by the trigger's name or for ALL_SCHEDULES."""
    wanted = overrides.get("schedules", {})
    triggers = []
    for name, trigger in zip(names, definition.get("triggers", ()), strict=True):
        changes = {**wanted.get(ALL_SCHEDULES, {}), **wanted.get(name, {})}
        # A period replaces only one of its own kind, in case the owner has since rewritten the schedule.
        changes = {key: value for key, value in changes.items() if key not in _TIMINGS or key in trigger}
        triggers.append({**trigger, **changes} if any(key in trigger for key in _TIMINGS) else trigger)
    return {**definition, "triggers": triggers}

"""An operator's tuning of a workflow, kept apart from the definition so that it survives the next apply.

The owner may rewrite the workflow underneath, so a value that no longer fits is passed over and never an error.
"""

from collections.abc import Sequence

from tickwork.model.values import Json

ALL_SCHEDULES = ""
PERIODS = ("every", "cron")


def batched_steps(definition: dict[str, Json]) -> list[dict[str, Json]]:
    return [step for step in definition["steps"] if _has_items(step)]


def tune_work(definition: dict[str, Json], overrides: dict[str, Json]) -> dict[str, Json]:
    """Apply `timeout`, `batch_size` and `batch_timeout`. A workflow without items counts as one batch."""
    any_is_sized = any(step.get("batch_size") for step in definition["steps"])
    tuned = {**definition, "steps": [_tune_step(step, overrides, any_is_sized) for step in definition["steps"]]}
    if "timeout" in overrides:
        tuned["timeout"] = overrides["timeout"]
    elif "batch_timeout" in overrides and not batched_steps(definition):
        tuned["timeout"] = overrides["batch_timeout"]
    return tuned


def tune_schedules(definition: dict[str, Json], names: Sequence[str], overrides: dict[str, Json]) -> dict[str, Json]:
    """Apply `schedules`: `every`, `cron` and `overlap`, by the trigger's name or for ALL_SCHEDULES.

    A period for ALL_SCHEDULES was meant for the only schedule there was, so it goes to the first of its kind.
    """
    wanted = overrides.get("schedules", {})
    common = dict(wanted.get(ALL_SCHEDULES, {}))
    triggers = []
    for name, trigger in zip(names, definition.get("triggers", ()), strict=True):
        if period := next((key for key in PERIODS if trigger.get(key)), None):
            changes = {**common, **wanted.get(name, {})}
            common.pop(period, None)
            # With its name as its id, it cannot clash with a neighbour that now has the same timing.
            trigger = {**trigger, "id": name, **{key: changes[key] for key in (period, "overlap") if key in changes}}
        triggers.append(trigger)
    return {**definition, "triggers": triggers}


def _has_items(step: dict[str, Json]) -> bool:
    return bool(step.get("for_each") or step.get("items"))


def _tune_step(step: dict[str, Json], overrides: dict[str, Json], any_is_sized: bool) -> dict[str, Json]:
    if not _has_items(step):
        return step
    changes = {key: overrides[key] for key in ("batch_timeout", "batch_size") if key in overrides}
    if step.get("batch_size") or "batch_size" not in changes:
        return step | changes
    # This step is written for one `item`. The size is meant for it only if no other step takes a `batch`.
    if any_is_sized:
        return step | {key: value for key, value in changes.items() if key != "batch_size"}
    return step | changes | {"one_by_one": True}

"""Lanes: runs that need the same of a worker wait together, so that a claim never reads runs it cannot take.

A lane is a sorted list of tags as text. A tag is a label, an app whose tasks the run calls, or one machine.
"""

from collections.abc import Iterable

APP = "app="
MACHINE = "machine="


def lane_of(tags: Iterable[str]) -> str:
    return ",".join(sorted(set(tags)))


def tags_of(lane: str) -> frozenset[str]:
    return frozenset(lane.split(",")) - {""}


def labels_of(lane: str) -> list[str]:
    return sorted(tag for tag in tags_of(lane) if "=" not in tag)


def app_tag(app: str | None) -> str:
    """With no name, the tag of every worker that has loaded an app."""
    return APP + (app or "")


def machine_tag(host: str) -> str:
    return MACHINE + host


def needs_handlers(lane: str) -> bool:
    return APP in lane


def keep_machine(old_lane: str, new_lane: str) -> str:
    """A run that is pinned to a machine stays so when its workflow's labels change."""
    if MACHINE not in old_lane:
        return new_lane
    return lane_of({tag for tag in tags_of(old_lane) if tag.startswith(MACHINE)} | tags_of(new_lane))

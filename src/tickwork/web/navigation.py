"""The sidebar."""

from typing import NamedTuple

from tickwork.web.language import N_
from tickwork.web.visit import Visit


class Entry(NamedTuple):
    path: str
    label: str
    icon: str
    needs: str = "viewer"


_GROUPS = {
    "": (
        Entry("/", N_("Overview"), "overview"),
        Entry("/workflows", N_("Workflows"), "workflow"),
        Entry("/runs", N_("Runs"), "runs"),
        Entry("/queue", N_("Queue"), "queue"),
        Entry("/why", N_("Why didn't it run?"), "help"),
        Entry("/alerts", N_("Alerts"), "bell"),
    ),
    N_("Operate"): (
        Entry("/tasks", N_("Task table"), "table"),
        Entry("/recording", N_("Recording plans"), "video"),
        Entry("/workers", N_("Workers"), "server"),
    ),
    N_("Set up"): (
        Entry("/connections", N_("Connections"), "link"),
        Entry("/calendars", N_("Calendars"), "calendar"),
        Entry("/members", N_("Members"), "people"),
        Entry("/tokens", N_("Tokens"), "key"),
        Entry("/audit", N_("Audit log"), "document", "admin"),
        Entry("/workspaces", N_("Workspaces"), "layers", "administrator"),
    ),
}


def navigation(visit: Visit) -> dict[str, list[Entry]]:
    def is_open(entry: Entry) -> bool:
        if entry.needs == "administrator":
            return visit.user is not None and visit.user.is_administrator
        return visit.may(entry.needs)

    return {heading: shown for heading, entries in _GROUPS.items() if (shown := list(filter(is_open, entries)))}

"""The calendars that a workspace's schedules can name."""

from tickwork.definitions.drafting import Calendars
from tickwork.schedules.calendars import Calendar
from tickwork.store.transaction import Transaction


def calendars_of(tx: Transaction, workspace_id: int) -> Calendars:
    return Calendar.builtin

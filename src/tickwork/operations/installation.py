"""One Tickwork: its settings and its database. Making one opens nothing."""

from tickwork.model.clock import Clock
from tickwork.model.settings import Settings
from tickwork.store.database import Database


class Installation:
    def __init__(self, settings: Settings, clock: Clock | None = None) -> None:
        self.settings = settings
        self.database = Database(settings.db, clock)

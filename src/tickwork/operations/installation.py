"""One Tickwork: its settings, its database and its vault. Making one opens nothing."""

from tickwork.engine.vault import Vault
from tickwork.model.clock import Clock
from tickwork.model.settings import Settings
from tickwork.store.database import Database


class Installation:
    def __init__(self, settings: Settings, clock: Clock | None = None) -> None:
        self.settings = settings
        self.database = Database(settings.db, clock)
        self.vault = Vault(settings, self.database)

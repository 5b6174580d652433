"""One Tickwork: its settings, its database and its vault. Making one opens nothing."""

from tickwork.engine.vault import Vault
from tickwork.model.clock import Clock
from tickwork.model.settings import Settings
from tickwork.store.database import Database
from tickwork.store.transaction import Transaction


class Installation:
    def __init__(self, settings: Settings, clock: Clock | None = None) -> None:
        self.settings = settings
        self.database = Database(settings.db, clock, _furnish)
        self.vault = Vault(settings, self.database)


def _furnish(tx: Transaction) -> None:
    # Needed once in a database's life, and it brings in the definitions.
    from tickwork.operations.task_table_built_in import store_built_in

    store_built_in(tx)

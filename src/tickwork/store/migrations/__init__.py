"""Brings a database to this version's schema. Alembic is imported only when there is something to do."""

from pathlib import Path

from sqlalchemy import inspect, text

from tickwork.model.errors import SetupError
from tickwork.store.transaction import Transaction

FOLDER = Path(__file__).parent
VERSION_TABLE = "tickwork_schema"


def known_revisions() -> list[str]:
    return sorted(path.name.partition("_")[0] for path in (FOLDER / "versions").glob("[0-9]*.py"))


def is_current(tx: Transaction) -> bool:
    """Raises for a database that a later Tickwork has migrated."""
    if not inspect(tx.connection).has_table(VERSION_TABLE):
        return False
    revision = tx.execute(text(f"SELECT version_num FROM {VERSION_TABLE}")).scalar()
    known = known_revisions()
    if revision is not None and revision not in known:
        raise SetupError(
            f"the database has schema {revision}, which is newer than this Tickwork's ({known[-1]}): "
            "upgrade Tickwork. Nothing was changed"
        )
    return revision == known[-1]


def migrate(tx: Transaction) -> None:
    from alembic import command
    from alembic.config import Config

    # Nodes may start together on an empty database.
    tx.lock("schema")
    if is_current(tx):
        return
    config = Config(attributes={"connection": tx.connection})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    command.upgrade(config, "head")

"""Where people reach this installation, for the links that it gives out."""

from sqlalchemy import select

from tickwork.store.tables.workspaces import served_address
from tickwork.store.transaction import Transaction

DEFAULT_URL = "http://127.0.0.1:8470"


def save_served_address(tx: Transaction, url: str) -> None:
    statement = tx.upsert(served_address).values(id=1, url=url)
    tx.execute(statement.on_conflict_do_update(index_elements=["id"], set_={"url": url}))


def read_base_url(tx: Transaction, configured: str | None) -> str:
    """`configured` (the `url` setting), else the last address served. It has no slash at its end."""
    return (configured or tx.execute(select(served_address.c.url)).scalar() or DEFAULT_URL).rstrip("/")

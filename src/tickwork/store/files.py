"""The content of file values."""

from sqlalchemy import select

from tickwork.store.tables.runs import files
from tickwork.store.transaction import Transaction


def read_file(tx: Transaction, workspace_id: int, digest: str) -> bytes | None:
    query = select(files.c.content).where(files.c.workspace_id == workspace_id, files.c.digest == digest)
    return tx.execute(query).scalar()

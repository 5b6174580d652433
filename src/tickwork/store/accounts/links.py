"""One-time links. An expired one is never returned."""

from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import delete, insert, select

from tickwork.store.tables.accounts import links
from tickwork.store.transaction import Transaction


class Purpose(StrEnum):
    SETUP = "setup"
    INVITATION = "invitation"
    RESET = "reset"


class Link(NamedTuple):
    purpose: str
    workspace_id: int
    expires_at: int
    confirms: bool
    email: str | None = None
    language: str | None = None
    role: str | None = None
    makes_administrator: bool = False
    maker_id: int | None = None
    maker_token_id: int | None = None


_stored = select(*(links.c[name] for name in Link._fields))


def add_link(tx: Transaction, digest: str, link: Link) -> None:
    tx.execute(delete(links).where(links.c.expires_at <= tx.now))
    tx.execute(insert(links).values(digest=digest, **link._asdict()))


def link_by_digest(tx: Transaction, digest: str) -> Link | None:
    row = tx.execute(_stored.where(links.c.digest == digest, links.c.expires_at > tx.now)).first()
    return Link._make(row) if row else None


def invitations_to(tx: Transaction, workspace_id: int) -> list[Link]:
    query = _stored.where(
        links.c.workspace_id == workspace_id, links.c.purpose == Purpose.INVITATION.value, links.c.expires_at > tx.now
    )
    return list(map(Link._make, tx.execute(query)))


def delete_links(tx: Transaction, **matching: int | str | None) -> None:
    """Those whose fields have all these values."""
    tx.execute(delete(links).filter_by(**matching))

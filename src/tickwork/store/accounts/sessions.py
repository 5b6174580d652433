"""Sessions, and the attempts to get one."""

from typing import NamedTuple

from sqlalchemy import delete, insert, select

from tickwork.store.accounts.users import User, find_user
from tickwork.store.tables.accounts import known_clients, sessions, sign_in_attempts, users
from tickwork.store.transaction import Transaction


class Attempt(NamedTuple):
    account: str
    client: str
    at: int


def add_session(tx: Transaction, digest: str, user_id: int, expires_at: int) -> None:
    tx.execute(delete(sessions).where(sessions.c.expires_at <= tx.now))
    tx.execute(insert(sessions).values(digest=digest, user_id=user_id, expires_at=expires_at))


def user_by_session(tx: Transaction, digest: str) -> User | None:
    live = select(sessions.c.user_id).where(sessions.c.digest == digest, sessions.c.expires_at > tx.now)
    return find_user(tx, users.c.id == live.scalar_subquery())


def delete_session(tx: Transaction, digest: str) -> None:
    tx.execute(delete(sessions).where(sessions.c.digest == digest))


def delete_sessions_of(tx: Transaction, user_id: int, but: str = "") -> None:
    tx.execute(delete(sessions).where(sessions.c.user_id == user_id, sessions.c.digest != but))


def attempts_since(tx: Transaction, account: str, client: str, since: int) -> list[Attempt]:
    """Those on this account and those from this client, newest first."""
    attempts = sign_in_attempts.c
    query = select(attempts.account, attempts.client, attempts.at).where(
        (attempts.account == account) | (attempts.client == client), attempts.at > since
    )
    return list(map(Attempt._make, tx.execute(query.order_by(attempts.at.desc()))))


def add_attempt(tx: Transaction, account: str, client: str, forget_until: int) -> None:
    tx.execute(delete(sign_in_attempts).where(sign_in_attempts.c.at <= forget_until))
    tx.execute(insert(sign_in_attempts).values(account=account, client=client, at=tx.now))


def is_known_client(tx: Transaction, account: str, client: str) -> bool:
    return tx.execute(select(known_clients).filter_by(account=account, client=client)).first() is not None


def remember_client(tx: Transaction, account: str, client: str, forget_until: int) -> None:
    """It has proved to be the account's owner, so its attempts on that account no longer count."""
    tx.execute(delete(sign_in_attempts).filter_by(account=account, client=client))
    tx.execute(delete(known_clients).where(known_clients.c.at <= forget_until))
    statement = tx.upsert(known_clients).values(account=account, client=client, at=tx.now)
    tx.execute(statement.on_conflict_do_update(index_elements=["account", "client"], set_={"at": tx.now}))

"""Users, and their roles in workspaces."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, exists, func, select, update

from tickwork.model.roles import Role
from tickwork.store.sql import among
from tickwork.store.tables.accounts import links, members, users
from tickwork.store.transaction import Transaction


class User(NamedTuple):
    id: int
    email: str
    password_hash: str | None
    confirmed: bool
    is_administrator: bool
    language: str | None
    timezone: str | None


_stored = select(*(users.c[name] for name in User._fields))


def lock_accounts(tx: Transaction) -> None:
    """Changes of who may do what take turns, so that what one has checked still holds when it commits."""
    tx.lock("accounts")


def find_user(tx: Transaction, which: ColumnElement[bool]) -> User | None:
    """For the store's own modules."""
    row = tx.execute(_stored.where(which)).first()
    return User._make(row) if row else None


def user_by_email(tx: Transaction, email: str) -> User | None:
    return find_user(tx, users.c.email == email)


def user_by_id(tx: Transaction, user_id: int) -> User | None:
    return find_user(tx, users.c.id == user_id)


def ensure_user(tx: Transaction, email: str) -> User:
    tx.execute(tx.upsert(users).values(email=email, created_at=tx.now).on_conflict_do_nothing())
    return User._make(tx.execute(_stored.where(users.c.email == email)).one())


def save_user(tx: Transaction, user: User) -> None:
    tx.execute(update(users).where(users.c.id == user.id).values(user._asdict()))


def delete_user_if_unused(tx: Transaction, user_id: int) -> None:
    needed = exists().where(members.c.user_id == user_id) | exists().where(links.c.user_id == user_id)
    tx.execute(delete(users).where(users.c.id == user_id, ~users.c.is_administrator, ~needed))


def count_administrators(tx: Transaction) -> int:
    return tx.execute(select(func.count()).where(users.c.is_administrator)).scalar() or 0


def languages_of(tx: Transaction, emails: Collection[str]) -> dict[str, str]:
    """By each address as it was given, in any letter case. Those who have no language are left out."""
    query = select(users.c.email, users.c.language).where(among(users.c.email, {each.lower() for each in emails}))
    chosen = dict(tx.execute(query).all())
    return {email: language for email in emails if (language := chosen.get(email.lower()))}


def members_of(tx: Transaction, workspace_id: int) -> list[tuple[User, Role]]:
    query = _stored.add_columns(members.c.role).join_from(users, members).where(members.c.workspace_id == workspace_id)
    return [(User._make(row[:-1]), Role(row.role)) for row in tx.execute(query)]


def roles_of(tx: Transaction, user_id: int) -> dict[int, Role]:
    """By workspace id."""
    query = select(members.c.workspace_id, members.c.role).where(members.c.user_id == user_id)
    return {workspace_id: Role(role) for workspace_id, role in tx.execute(query)}


def save_member(tx: Transaction, workspace_id: int, user_id: int, role: Role) -> None:
    statement = tx.upsert(members).values(workspace_id=workspace_id, user_id=user_id, role=role.value)
    tx.execute(statement.on_conflict_do_update(index_elements=["workspace_id", "user_id"], set_={"role": role.value}))


def delete_member(tx: Transaction, workspace_id: int, user_id: int) -> None:
    tx.execute(delete(members).where(members.c.workspace_id == workspace_id, members.c.user_id == user_id))

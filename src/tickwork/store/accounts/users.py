"""Users, and their roles in workspaces."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, exists, func, insert, select, update

from tickwork.model.roles import Role
from tickwork.store.sql import among
from tickwork.store.tables.accounts import links, members, users
from tickwork.store.transaction import Transaction


class User(NamedTuple):
    id: int
    email: str
    password_hash: str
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


def users_by_email(tx: Transaction, email: str) -> list[User]:
    """The confirmed one first, then the oldest."""
    query = _stored.where(users.c.email == email).order_by(users.c.confirmed.desc(), users.c.id)
    return list(map(User._make, tx.execute(query)))


def user_by_id(tx: Transaction, user_id: int) -> User | None:
    return find_user(tx, users.c.id == user_id)


def member_by_email(tx: Transaction, workspace_id: int, email: str) -> User | None:
    its_members = select(members.c.user_id).where(members.c.workspace_id == workspace_id)
    return find_user(tx, (users.c.email == email) & users.c.id.in_(its_members))


def add_user(tx: Transaction, email: str, password_hash: str, language: str | None) -> User:
    statement = insert(users).values(email=email, password_hash=password_hash, language=language, created_at=tx.now)
    return User._make(tx.execute(statement.returning(*_stored.selected_columns)).one())


def absorb_namesakes(tx: Transaction, user: User) -> None:
    """The other accounts of this address end, with their sessions and tokens, and it takes their memberships."""
    namesakes = (users.c.email == user.email) & (users.c.id != user.id)
    theirs = members.c.user_id.in_(select(users.c.id).where(namesakes))
    tx.execute(update(members).where(theirs).values(user_id=user.id))
    tx.execute(delete(users).where(namesakes))


def save_user(tx: Transaction, user: User) -> None:
    tx.execute(update(users).where(users.c.id == user.id).values(user._asdict()))


def delete_user_if_unused(tx: Transaction, user_id: int) -> None:
    needed = exists().where(members.c.user_id == user_id)
    tx.execute(delete(users).where(users.c.id == user_id, ~users.c.is_administrator, ~needed))


def count_administrators(tx: Transaction) -> int:
    return tx.execute(select(func.count()).where(users.c.is_administrator)).scalar() or 0


def languages_of(tx: Transaction, emails: Collection[str]) -> dict[str, str]:
    """By each address as it was given, in any letter case. Those who have no language are left out."""
    wanted = {each.lower() for each in emails}
    invited = select(links.c.email, links.c.language).where(among(links.c.email, wanted), links.c.language.is_not(None))
    joined = select(users.c.email, users.c.language).where(among(users.c.email, wanted))
    # The last row of an address counts.
    chosen = dict([*tx.execute(invited), *tx.execute(joined.order_by(users.c.confirmed, users.c.id.desc()))])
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

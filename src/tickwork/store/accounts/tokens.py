"""API tokens."""

from typing import NamedTuple

from sqlalchemy import bindparam, delete, insert, select, update

from tickwork.model.roles import Role
from tickwork.store.sql import Prepared, among
from tickwork.store.tables.accounts import members, tokens, users
from tickwork.store.tables.workspaces import workspaces
from tickwork.store.transaction import Transaction
from tickwork.store.workspaces import Workspace


class Token(NamedTuple):
    id: int
    name: str
    role: str
    is_administrator: bool
    user_id: int | None
    created_by: str
    created_at: int
    expires_at: int | None
    used_at: int | None
    owner: str | None
    owner_role: str | None
    owner_is_administrator: bool | None


class DeletedToken(NamedTuple):
    id: int
    workspace_id: int
    name: str


_its_member = (members.c.user_id == tokens.c.user_id) & (members.c.workspace_id == tokens.c.workspace_id)
_stored = select(
    *(tokens.c[name] for name in Token._fields[:-3]), users.c.email, members.c.role, users.c.is_administrator
).select_from(tokens.outerjoin(users).outerjoin(members, _its_member))

_BY_DIGEST = Prepared(
    _stored.add_columns(*(workspaces.c[name] for name in Workspace._fields))
    .join(workspaces, workspaces.c.id == tokens.c.workspace_id)
    .where(tokens.c.digest == bindparam("digest"))
)


def token_by_digest(tx: Transaction, digest: str) -> tuple[Token, Workspace] | None:
    if not (rows := tx.rows(_BY_DIGEST, digest=digest)):
        return None
    workspace = Workspace._make(rows[0][len(Token._fields) :])
    return Token._make(rows[0][: len(Token._fields)]), workspace._replace(host_access=bool(workspace.host_access))


def token_by_id(tx: Transaction, token_id: int) -> Token | None:
    row = tx.execute(_stored.where(tokens.c.id == token_id)).first()
    return Token._make(row) if row else None


def tokens_of(tx: Transaction, workspace_id: int) -> list[Token]:
    query = _stored.where(tokens.c.workspace_id == workspace_id).order_by(tokens.c.id)
    return list(map(Token._make, tx.execute(query)))


def add_token(
    tx: Transaction,
    workspace_id: int,
    *,
    digest: str,
    name: str,
    role: Role,
    is_administrator: bool,
    user_id: int | None,
    created_by: str,
    expires_at: int | None,
    maker_token_id: int | None,
) -> Token:
    statement = insert(tokens).values(
        workspace_id=workspace_id,
        digest=digest,
        name=name,
        role=role.value,
        is_administrator=is_administrator,
        user_id=user_id,
        created_by=created_by,
        created_at=tx.now,
        expires_at=expires_at,
        maker_token_id=maker_token_id,
    )
    tx.execute(statement)
    return Token._make(tx.execute(_stored.where(tokens.c.digest == digest)).one())


def mark_token_used(tx: Transaction, token_id: int) -> None:
    tx.execute(update(tokens).where(tokens.c.id == token_id).values(used_at=tx.now))


def delete_token_and_offspring(tx: Transaction, token_id: int) -> list[DeletedToken]:
    """With the tokens that it made, and theirs, in any workspace. Oldest first."""
    line = select(tokens.c.id).where(tokens.c.id == token_id).cte(recursive=True)
    line = line.union_all(select(tokens.c.id).where(tokens.c.maker_token_id == line.c.id))
    query = select(*(tokens.c[name] for name in DeletedToken._fields)).join(line, line.c.id == tokens.c.id)
    deleted = sorted(map(DeletedToken._make, tx.execute(query)))
    tx.execute(delete(tokens).where(among(tokens.c.id, [each.id for each in deleted])))
    return deleted


def delete_tokens_outside(tx: Transaction, user_id: int, kept_workspace_ids: list[int]) -> None:
    tx.execute(delete(tokens).where(tokens.c.user_id == user_id, tokens.c.workspace_id.not_in(kept_workspace_ids)))

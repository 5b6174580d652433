"""What a workspace's plan is measured against, and who can change it."""

from sqlalchemy import func, select

from tickwork.store.polls import RETIRED_AT, WITH_WORKFLOWS
from tickwork.store.tables.accounts import users
from tickwork.store.tables.workflows import workflows
from tickwork.store.transaction import Transaction


def app_trigger_counts(tx: Transaction, workspace_id: int) -> dict[str, int]:
    """By the name of each workflow that has any."""
    query = select(workflows.c.name, func.count()).select_from(WITH_WORKFLOWS).group_by(workflows.c.name)
    return dict(tx.execute(query.where(workflows.c.workspace_id == workspace_id, RETIRED_AT.is_(None))).all())


def administrator_addresses(tx: Transaction, most: int) -> list[str]:
    query = select(users.c.email).where(users.c.is_administrator).order_by(users.c.id).limit(most)
    return list(tx.execute(query).scalars())

"""Saving, retiring, pausing and finding workflows and their versions."""

from collections.abc import Collection, Mapping, Sequence
from operator import attrgetter
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, Row, Text, bindparam, func, insert, literal, select, true, update

from tickwork.model.runs import Route, Stage
from tickwork.model.workflows import Owner, OwnerKind, StoredVersion, StoredWorkflow, WorkflowDraft
from tickwork.store.attempts import cancel_waiting
from tickwork.store.gates import lock_gates
from tickwork.store.host_access import VERSION_IS_TRUSTED
from tickwork.store.positions import ROUTE, restart, settle
from tickwork.store.queue import NOW
from tickwork.store.rerouting import reroute_runs
from tickwork.store.sql import Batch, Prepared, among, encode_batch
from tickwork.store.tables.runs import runs
from tickwork.store.tables.workflows import needed_handlers, triggers, versions, workflows
from tickwork.store.tables.workspaces import workspaces
from tickwork.store.transaction import Transaction
from tickwork.store.triggers import declared_triggers, hand_over, retire_triggers, save_triggers

_VERSION = [VERSION_IS_TRUSTED if name == "trusted" else versions.c[name] for name in StoredVersion._fields]
_PLAIN = (
    "id",
    "name",
    "title",
    "enabled",
    "paused_by",
    "paused_at",
    "dormant",
    "retired_at",
    "created_at",
    "updated_at",
)
_FROM_DRAFT = ("name", "title", "enabled", "lane", "priority", "concurrency", "expect_success_within")
_VERSION_FROM_DRAFT = ("definition", "overrides", "folder", "trusted", "trust_is_lent", "retries", "retry_delay")
_stored = select(
    workflows.c.owner_kind, workflows.c.owner, *ROUTE, *(workflows.c[name] for name in _PLAIN), *_VERSION
).join_from(workflows, versions, versions.c.id == workflows.c.version_id)


def _workflow(row: Row[*tuple[Any, ...]]) -> StoredWorkflow:
    plain_from = 2 + len(ROUTE)
    return StoredWorkflow(
        owner=Owner(OwnerKind(row[0]), row[1]),
        route=Route(*row[2:plain_from]),
        version=StoredVersion._make(row[-len(_VERSION) :]),
        **dict(zip(_PLAIN, row[plain_from:], strict=False)),
    )


def find_workflows(
    tx: Transaction, which: ColumnElement[bool], limit: int | None = None, offset: int | None = None
) -> list[StoredWorkflow]:
    """For the store's own modules. In the order of their names."""
    query = _stored.where(which).order_by(workflows.c.name).limit(limit).offset(offset)
    return list(map(_workflow, tx.execute(query)))


def workflows_by_name(tx: Transaction, workspace_id: int, names: Collection[str]) -> dict[str, StoredWorkflow]:
    """Retired ones included."""
    found = find_workflows(tx, (workflows.c.workspace_id == workspace_id) & among(workflows.c.name, names))
    return {workflow.name: workflow for workflow in found}


def workflows_by_id(tx: Transaction, workflow_ids: Collection[int]) -> dict[int, StoredWorkflow]:
    return {workflow.id: workflow for workflow in find_workflows(tx, among(workflows.c.id, workflow_ids))}


def list_workflows(
    tx: Transaction,
    workspace_id: int,
    *,
    retired: bool = False,
    search: str = "",
    after: str = "",
    limit: int | None = None,
) -> list[StoredWorkflow]:
    which = (workflows.c.workspace_id == workspace_id) & (workflows.c.name > after)
    if not retired:
        unused = (workflows.c.owner_kind == OwnerKind.BUILT_IN.value) & workflows.c.dormant
        which &= workflows.c.retired_at.is_(None) & ~unused
    if search:
        which &= workflows.c.name.icontains(search, autoescape=True) | workflows.c.title.icontains(
            search, autoescape=True
        )
    return find_workflows(tx, which, limit)


def owners_of(tx: Transaction, workspace_id: int, kind: OwnerKind) -> dict[str, str]:
    """The owner's name for each workflow of this kind that is not retired."""
    query = select(workflows.c.name, workflows.c.owner).where(
        workflows.c.workspace_id == workspace_id, workflows.c.owner_kind == kind.value, workflows.c.retired_at.is_(None)
    )
    return dict(tx.execute(query).all())


_ROUTE_BY_NAME = Prepared(
    select(*ROUTE).where(
        workflows.c.workspace_id == bindparam("workspace"),
        workflows.c.name == bindparam("name"),
        workflows.c.retired_at.is_(None),
    )
)


def route_of(tx: Transaction, workspace_id: int, name: str) -> Route | None:
    rows = tx.rows(_ROUTE_BY_NAME, workspace=workspace_id, name=name)
    return Route._make(rows[0]) if rows else None


_ids = Batch(id=BigInteger)
_NAMED_VERSIONS = Prepared(
    _ids.select(workspaces.c.name, workflows.c.name, *_VERSION)
    .join(versions, versions.c.id == _ids["id"])
    .join(workflows, workflows.c.id == versions.c.workflow_id)
    .join(workspaces, workspaces.c.id == workflows.c.workspace_id)
)


def named_versions(tx: Transaction, version_ids: Collection[int]) -> list[tuple[str, str, StoredVersion]]:
    """Each with the names of its workspace and its workflow."""
    rows = tx.rows(_NAMED_VERSIONS, [(each,) for each in version_ids])
    return [(row[0], row[1], StoredVersion._make(row[2:])) for row in rows]


def versions_of(tx: Transaction, workflow_id: int, before: int | None = None, limit: int = 100) -> list[StoredVersion]:
    """Newest first, starting below the number `before`."""
    query = select(*_VERSION).where(versions.c.workflow_id == workflow_id)
    if before is not None:
        query = query.where(versions.c.number < before)
    return list(map(StoredVersion._make, tx.execute(query.order_by(versions.c.number.desc()).limit(limit))))


def save_workflows(
    tx: Transaction,
    workspace_id: int,
    drafts: Sequence[WorkflowDraft],
    stored: Mapping[str, StoredWorkflow],
    author: str,
) -> dict[str, int]:
    """Give each a new version, and return their ids by name. `stored` was read under the gate lock."""
    if not drafts:
        return {}
    ids = _save_rows(tx, workspace_id, drafts)
    _add_versions(tx, drafts, ids, stored, author)
    edited = [(draft, stored[draft.name]) for draft in drafts if draft.name in stored]
    edited_ids = [old.id for _, old in edited]
    kinds = {ids[draft.name]: {trigger.name: trigger.kind for trigger in draft.triggers} for draft in drafts}
    before = declared_triggers(tx, edited_ids)
    retire_triggers(tx, [each.id for each in before if each.name not in kinds[each.workflow_id]])
    if switched := [old.id for draft, old in edited if old.active != (draft.enabled and not old.dormant)]:
        restart(tx, among(triggers.c.workflow_id, switched))
    save_triggers(tx, [(ids[draft.name], trigger) for draft in drafts for trigger in draft.triggers], declared=True)
    if edited:
        hand_over(tx, before, kinds)
        reroute_runs(tx, edited_ids)
    return ids


_row = Batch(**{name: workflows.c[name].type for name in ("owner_kind", "owner", *_FROM_DRAFT)})
_version = Batch(**{name: versions.c[name].type for name in ("workflow_id", "number", *_VERSION_FROM_DRAFT)})


def _save_rows(tx: Transaction, workspace_id: int, drafts: Sequence[WorkflowDraft]) -> dict[str, int]:
    rows = [(draft.owner.kind.value, draft.owner.name, *attrgetter(*_FROM_DRAFT)(draft)) for draft in drafts]
    shared = {"workspace_id": workspace_id, "created_at": tx.now, "updated_at": tx.now}
    # Without a WHERE, SQLite takes the ON of ON CONFLICT for that of a join.
    given = _row.select(*_row.c.values(), *map(literal, shared.values())).where(true())
    statement = tx.upsert(workflows).from_select([*_row.c, *shared], given)
    changes = {name: statement.excluded[name] for name in (*_row.c, "updated_at")} | {"retired_at": None}
    statement = statement.on_conflict_do_update(index_elements=["workspace_id", "name"], set_=changes)
    return dict(tx.execute(statement.returning(workflows.c.name, workflows.c.id), {"batch": encode_batch(rows)}).all())


_ADD_VERSIONS = Prepared(
    insert(versions)
    .from_select(
        [*_version.c, "author", "created_at"],
        _version.select(*_version.c.values(), bindparam("author", type_=Text), NOW),
    )
    .returning(versions.c.workflow_id, versions.c.id)
)


def _add_versions(
    tx: Transaction,
    drafts: Sequence[WorkflowDraft],
    ids: Mapping[str, int],
    stored: Mapping[str, StoredWorkflow],
    author: str,
) -> None:
    numbers = {name: workflow.version.number + 1 for name, workflow in stored.items()}
    rows = [(ids[draft.name], numbers.get(draft.name, 1), *attrgetter(*_VERSION_FROM_DRAFT)(draft)) for draft in drafts]
    version_ids = dict(tx.rows(_ADD_VERSIONS, rows, author=author, now=tx.now))
    needs = [{"version_id": version_ids[ids[draft.name]], "task": task} for draft in drafts for task in draft.tasks]
    if needs:
        tx.execute(insert(needed_handlers), needs)
    newest = select(func.max(versions.c.id)).where(versions.c.workflow_id == workflows.c.id).scalar_subquery()
    tx.execute(update(workflows).where(among(workflows.c.id, ids.values())).values(version_id=newest))


def retire_workflows(tx: Transaction, workflow_ids: Sequence[int]) -> None:
    """Their history stays, and what is running finishes.

    The runs of an app's task wait on, since a node with other code may yet bring it back: see `abandoned_tasks`.
    """
    if workflow_ids:
        _switch(tx, workflow_ids, retired_at=tx.now, updated_at=tx.now)
        others = select(workflows.c.id).where(
            among(workflows.c.id, workflow_ids), workflows.c.owner_kind != OwnerKind.APP.value
        )
        cancel_retired(tx, tx.execute(others).scalars().all())


def abandoned_tasks(tx: Transaction, retired_before: int) -> Sequence[int]:
    """The apps' tasks that were retired before then, and still have waiting runs."""
    query = select(workflows.c.id).where(
        workflows.c.owner_kind == OwnerKind.APP.value, workflows.c.retired_at < retired_before
    )
    if not (retired := tx.execute(query).scalars().all()):
        return []
    # Adding zero keeps the planner on the short queue, and off the workflows' long history.
    waiting = select(runs.c.workflow_id).where(runs.c.stage < Stage.RUNNING, among(runs.c.workflow_id + 0, retired))
    return tx.execute(waiting.distinct()).scalars().all()


def cancel_retired(tx: Transaction, workflow_ids: Sequence[int]) -> None:
    if workflow_ids:
        cancel_waiting(tx, workflow_ids, "the workflow was retired")


def set_dormant(tx: Transaction, workflow_ids: Collection[int], dormant: bool) -> None:
    lock_gates(tx)
    query = select(workflows.c.id).where(among(workflows.c.id, workflow_ids), workflows.c.dormant != dormant)
    if changing := tx.execute(query).scalars().all():
        _switch(tx, changing, dormant=dormant)


def _switch(tx: Transaction, workflow_ids: Sequence[int], **values: object) -> None:
    lock_gates(tx)
    tx.execute(update(workflows).where(among(workflows.c.id, workflow_ids)).values(values))
    restart(tx, among(triggers.c.workflow_id, workflow_ids))


def pause_workflow(tx: Transaction, workflow_id: int, paused_by: str | None) -> None:
    """With None, resume it: the due times of the pause are recorded first, so it starts from now."""
    lock_gates(tx)
    if paused_by is None:
        settle(tx, tx.execute(select(triggers.c.id).where(triggers.c.workflow_id == workflow_id)).scalars().all())
    values = {"paused_by": paused_by, "paused_at": paused_by and tx.now, "updated_at": tx.now}
    tx.execute(update(workflows).where(workflows.c.id == workflow_id).values(values))


def workflow_names(tx: Transaction, workspace_id: int, limit: int = 2000) -> list[str]:
    query = select(workflows.c.name).where(workflows.c.workspace_id == workspace_id, workflows.c.retired_at.is_(None))
    return list(tx.execute(query.order_by(workflows.c.name).limit(limit)).scalars())

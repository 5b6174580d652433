"""The content of file values, kept for as long as a run or a variable set refers to it."""

import re
from collections.abc import Collection, Iterable, Mapping

from sqlalchemy import ColumnElement, delete, exists, insert, select

from tickwork.store.sql import among
from tickwork.store.tables.file_links import run_files, variable_set_files
from tickwork.store.tables.runs import files
from tickwork.store.transaction import Transaction

# The store's JSON is written by `to_json`, without spaces.
_FILE_MEMBER = re.compile(r'"file":"([0-9a-f]{64})"')


def read_file(tx: Transaction, workspace_id: int, digest: str) -> bytes | None:
    query = select(files.c.content).where(files.c.workspace_id == workspace_id, files.c.digest == digest)
    return tx.execute(query).scalar()


def store_files(tx: Transaction, workspace_id: int, contents: Mapping[str, bytes]) -> None:
    # Touching a file that is already there keeps the pruner off it until this transaction has linked it.
    for digest in sorted(contents):
        row = {"workspace_id": workspace_id, "digest": digest, "stored_at": tx.now, "content": contents[digest]}
        statement = tx.upsert(files).values(row)
        tx.execute(
            statement.on_conflict_do_update(index_elements=["workspace_id", "digest"], set_={"stored_at": tx.now})
        )


def files_named_in(variables: str | None, event: str | None) -> set[str]:
    return {digest for text in (variables, event) if text for digest in _FILE_MEMBER.findall(text)}


def missing_files(tx: Transaction, workspace_id: int, digests: Collection[str]) -> set[str]:
    query = select(files.c.digest).where(files.c.workspace_id == workspace_id, among(files.c.digest, digests))
    return set(digests).difference(tx.execute(query).scalars())


def link_run_files(tx: Transaction, new_runs: Iterable[tuple[int, int, str | None, str | None]]) -> None:
    """Keep the files that new runs name. Each comes as its id, its workspace's id, its variables and its event."""
    rows = [
        {"run_id": run_id, "workspace_id": workspace_id, "digest": digest}
        for run_id, workspace_id, variables, event in new_runs
        if (event and '"file":"' in event) or (variables and '"file":"' in variables)
        for digest in files_named_in(variables, event)
    ]
    if rows:
        tx.execute(tx.upsert(run_files).on_conflict_do_nothing(), rows)


def link_set_files(tx: Transaction, workspace_id: int, workflow_id: int, name: str, digests: Collection[str]) -> None:
    """Keep these files for a variable set, in place of those that it had."""
    links = variable_set_files
    tx.execute(delete(links).where(links.c.workflow_id == workflow_id, links.c.name == name))
    if digests:
        statement = insert(links).values(workspace_id=workspace_id, workflow_id=workflow_id, name=name)
        tx.execute(statement, [{"digest": digest} for digest in digests])


def unused_files(tx: Transaction, stored_before: int, most: int) -> list[tuple[int, str]]:
    query = select(files.c.workspace_id, files.c.digest).where(*_is_unused(stored_before)).limit(most)
    return [(workspace_id, digest) for workspace_id, digest in tx.execute(query)]


def delete_unused_file(tx: Transaction, workspace_id: int, digest: str, stored_before: int) -> None:
    which = (files.c.workspace_id == workspace_id, files.c.digest == digest)
    tx.execute(delete(files).where(*which, *_is_unused(stored_before)))


def _is_unused(stored_before: int) -> list[ColumnElement[bool]]:
    return [
        files.c.stored_at < stored_before,
        *(
            ~exists().where(links.c.workspace_id == files.c.workspace_id, links.c.digest == files.c.digest)
            for links in (run_files, variable_set_files)
        ),
    ]

"""The task table."""

from typing import Annotated

from fastapi import Body, Query, Request, Response

from tickwork.api.dependencies import CurrentCaller
from tickwork.api.routing import new_router
from tickwork.model.errors import InvalidInputError
from tickwork.operations import task_table
from tickwork.operations.task_table_rows import (
    MAX_ROWS_AT_ONCE,
    KeyedRowChange,
    NewRow,
    RowChange,
    RowIds,
    RowQuery,
    TaskRow,
    TaskRows,
)

router = new_router("task table", prefix="/crontab")


@router.post("", status_code=201)
def create_row(caller: CurrentCaller, request: Request, response: Response, body: NewRow) -> TaskRow:
    """The row runs the handler whose name is its `uniqueId`, once a worker has loaded one."""
    row = task_table.create_row(caller, body)
    response.headers["Location"] = f"{request.scope['root_path']}{router.prefix}/{row.unique_id}"
    return row


@router.post("/list")
def list_rows(caller: CurrentCaller, body: RowQuery | None = None) -> TaskRows:
    """In the order of their ids. `all` lifts the paging, and not the filters."""
    return task_table.list_rows(caller, body or RowQuery())


@router.get("/{unique_id}")
def get_row(caller: CurrentCaller, unique_id: str) -> TaskRow:
    return task_table.get_row(caller, unique_id)


@router.put("/{unique_id}")
def update_row(caller: CurrentCaller, unique_id: str, body: RowChange) -> TaskRow:
    return task_table.update_rows(caller, [(unique_id, body)])[0]


@router.put("")
def update_rows(
    caller: CurrentCaller, body: Annotated[list[KeyedRowChange], Body(max_length=MAX_ROWS_AT_ONCE)]
) -> TaskRows:
    """All or nothing."""
    rows = task_table.update_rows(caller, [(change.unique_id, change) for change in body])
    return TaskRows(list=rows, count=len(rows))


@router.post("/{unique_id}/reset")
def reset_row(caller: CurrentCaller, unique_id: str) -> TaskRow:
    """Back to the values that the row was declared or made with, and enabled."""
    return task_table.reset_row(caller, unique_id)


@router.delete("/{unique_id}")
def delete_row(caller: CurrentCaller, unique_id: str) -> TaskRow:
    return task_table.delete_rows(caller, [unique_id])[0]


@router.delete("")
def delete_rows(
    caller: CurrentCaller,
    body: RowIds | None = None,
    in_query: Annotated[
        list[str] | None, Query(alias="uniqueIds", description="For clients that cannot send a body with DELETE.")
    ] = None,
) -> TaskRows:
    """All or nothing."""
    ids = [*(body.unique_ids if body else ()), *(name for names in in_query or () for name in names.split(","))]
    if not 0 < len(ids) <= MAX_ROWS_AT_ONCE:
        raise InvalidInputError(f"uniqueIds: name 1 to {MAX_ROWS_AT_ONCE:,} rows to delete", "uniqueIds")
    rows = task_table.delete_rows(caller, ids)
    return TaskRows(list=rows, count=len(rows))

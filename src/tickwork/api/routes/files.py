"""The content of file values."""

from typing import Annotated
from urllib.parse import quote

from fastapi import Query, Response

from tickwork.api.dependencies import CurrentCaller
from tickwork.api.routing import new_router
from tickwork.operations import files

router = new_router("files")


class Download(Response):
    """Never shown by a browser, since a stranger may have mailed it."""

    media_type = "application/octet-stream"


def download(content: bytes, name: str) -> Download:
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='', errors='replace')}",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "private, no-store",
    }
    return Download(content, headers=headers)


@router.get("/files/{file}", response_class=Download)
def get_file(
    caller: CurrentCaller,
    file: str,
    name: Annotated[str | None, Query(max_length=255, description="The name to save it under.")] = None,
) -> Download:
    """`file` is the member of that name in a file value, such as an attachment."""
    return download(files.get_file(caller, file), name or file)

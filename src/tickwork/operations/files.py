"""The content of the file values in runs, variable sets and samples."""

from tickwork.model.errors import NotFoundError
from tickwork.model.values import storable
from tickwork.operations.caller import Caller
from tickwork.store.files import read_file


def get_file(caller: Caller, file: str) -> bytes:
    """`file` is the member of that name in a file value."""
    with caller.database.read() as tx:
        content = read_file(tx, caller.workspace.id, storable(file))
    if content is None:
        raise NotFoundError("there is no such file; it may have been pruned with the run that brought it")
    return content

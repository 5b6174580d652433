"""A second, empty database of either kind, those of released schemas, and everything that a database holds."""

import shutil
import uuid
from pathlib import Path

import pytest

from tickwork.store.tables import whole_schema

RELEASED = sorted((Path(__file__).parents[1] / "store/released").glob("*.db"))


@pytest.fixture(params=["into-sqlite", "into-postgresql"])
def empty_url(request, tmp_path):
    if request.param == "into-sqlite":
        (folder := tmp_path / "new").mkdir()
        yield f"sqlite:///{shutil.copy(request.getfixturevalue('_migrated_file'), folder)}"
        return
    server, name = request.getfixturevalue("postgresql"), f"empty_{uuid.uuid4().hex}"
    server.execute(f"CREATE DATABASE {name} TEMPLATE migrated STRATEGY file_copy")
    yield server.url(name)
    server.execute(f"DROP DATABASE {name} WITH (FORCE)")


def contents(database):
    with database.read() as tx:
        return {table.name: set(map(tuple, tx.execute(table.select()))) for table in whole_schema().sorted_tables}

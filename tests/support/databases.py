"""A second, empty database of either kind, and everything that a database holds."""

import uuid

import pytest

from tickwork.store.tables import whole_schema


@pytest.fixture(params=["into-sqlite", "into-postgresql"])
def empty_url(request, tmp_path):
    if request.param == "into-sqlite":
        yield f"sqlite:///{tmp_path}/new/tickwork.db"
        return
    server, name = request.getfixturevalue("postgresql"), f"empty_{uuid.uuid4().hex}"
    server.execute(f"CREATE DATABASE {name} TEMPLATE migrated STRATEGY file_copy")
    yield server.url(name)
    server.execute(f"DROP DATABASE {name} WITH (FORCE)")


def contents(database):
    with database.read() as tx:
        return {table.name: set(map(tuple, tx.execute(table.select()))) for table in whole_schema().sorted_tables}

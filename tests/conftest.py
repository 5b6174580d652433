"""Fixtures for every test. One that takes `database_url`, `rig` or `tickwork` runs on SQLite and on PostgreSQL."""

import itertools
import logging
import os
import shutil
import socket

import pytest

from tests.support.commands import Command
from tests.support.postgresql import Postgresql, find_programs
from tests.support.rig import Rig
from tickwork.model.settings import Settings
from tickwork.operations.installation import Installation

_numbers = itertools.count()
_skipped = []


def pytest_configure(config):
    config.addinivalue_line("markers", "one_database: what is tested lies above the store, so SQLite alone will do")


def pytest_generate_tests(metafunc):
    if "database_url" in metafunc.fixturenames and not metafunc.definition.get_closest_marker("one_database"):
        metafunc.parametrize("database_url", ["sqlite", "postgresql"], indirect=True)


def pytest_runtest_logreport(report):
    if report.skipped:
        _skipped.append(report.nodeid)


def pytest_collectreport(report):
    pytest_runtest_logreport(report)


def pytest_sessionfinish(session):
    if _skipped and os.environ.get("FAIL_ON_SKIP") and not hasattr(session.config, "workerinput"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session", autouse=True)
def _nothing_of_the_users(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("TICKWORK_")]:
            patch.delenv(name)
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session", autouse=True)
def _nothing_beyond_loopback():
    """No name but this machine's own reaches a resolver, whatever URL a test's workflow holds."""
    look_up = socket.getaddrinfo

    def look_up_locally(host, port, family=0, type=0, proto=0, flags=0):
        own = host in (None, "localhost", b"localhost")
        return look_up(host, port, family, type, proto, flags if own else flags | socket.AI_NUMERICHOST)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket, "getaddrinfo", look_up_locally)
        yield


@pytest.fixture(autouse=True)
def _usual_log_level():
    """A node that ran in an earlier test has lowered it."""
    logging.getLogger("tickwork").setLevel(logging.NOTSET)


def _migrate(url):
    database = Installation(Settings(db=url)).database
    with database.read():
        pass
    database.close()


@pytest.fixture(scope="session")
def postgresql_programs():
    return find_programs() or pytest.skip("needs PostgreSQL's server programs (Debian: postgresql)")


@pytest.fixture(scope="session")
def postgresql(postgresql_programs):
    server = Postgresql(postgresql_programs)
    try:
        server.execute("CREATE DATABASE migrated")
        _migrate(server.url("migrated"))
        yield server
    finally:
        server.remove()


@pytest.fixture(scope="session")
def _migrated_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("migrated") / "tickwork.db"
    _migrate(f"sqlite:///{path}")
    return path


@pytest.fixture
def database_url(request, tmp_path):
    if getattr(request, "param", "sqlite") == "sqlite":
        yield f"sqlite:///{shutil.copy(request.getfixturevalue('_migrated_file'), tmp_path)}"
        return
    server, name = request.getfixturevalue("postgresql"), f"test_{next(_numbers)}"
    server.execute(f"CREATE DATABASE {name} TEMPLATE migrated STRATEGY file_copy")
    yield server.url(name)
    server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def rig(database_url, tmp_path):
    rig = Rig(database_url, tmp_path)
    yield rig
    rig.close()


@pytest.fixture
def tickwork(database_url, tmp_path, capsys):
    command = Command(database_url, tmp_path, capsys)
    yield command
    command.close()


@pytest.fixture
def api(rig):
    from tests.support.api import Api

    with Api(rig) as api:
        yield api

import pytest

from tests.support.triggers import Polled
from tests.support.web_server import WebServer


@pytest.fixture
def shop(rig):
    with WebServer() as server:
        yield Polled(rig, server)

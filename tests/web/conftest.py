import pytest

from tests.support.accounts import cheap_hashes  # noqa: F401
from tests.support.browser import Chromium, Site
from tests.support.pages import Console


@pytest.fixture
def console(rig):
    return Console(rig)


@pytest.fixture(scope="session")
def chromium():
    chromium = Chromium()
    yield chromium
    chromium.close()


@pytest.fixture
def site(rig, chromium):
    site = Site(rig, chromium)
    yield site
    site.close()

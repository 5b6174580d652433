import pytest

from tests.support.holding import Holder


@pytest.fixture
def holder(rig):
    return Holder(rig)

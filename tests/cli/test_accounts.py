import re

import pytest

from tests.support.accounts import PASSWORD, cheap_hashes, token_of  # noqa: F401
from tickwork.model.settings import Settings
from tickwork.operations.accounts import authenticate, look_up_link, redeem_link
from tickwork.operations.installation import Installation

pytestmark = pytest.mark.one_database

ANA = "ana@example.com"


@pytest.fixture
def installation(database_url):
    installation = Installation(Settings(db=database_url))
    yield installation
    installation.database.close()


def test_a_person_is_invited_changed_recovered_and_removed(tickwork, installation):
    link = tickwork("user", "add", ANA, "--role", "editor", "--language", "ja").out
    assert re.fullmatch(r"http://127\.0\.0\.1:8470/welcome/[\w-]{43}\n", link)
    assert tickwork("user", "list").out.split()[3:] == [ANA, "editor", "invited"]
    redeem_link(installation, token_of(link), PASSWORD)
    assert tickwork.json("user", "role", ANA, "operator")["role"] == "operator"
    reset = look_up_link(installation, token_of(tickwork("user", "reset", ANA).out))
    assert (reset.purpose, reset.language) == ("reset", "ja")
    assert tickwork("user", "remove", ANA).code == 0
    assert tickwork.json("user", "list") == []
    assert [each["action"] for each in tickwork.json("audit", "-n", 2)] == ["member.remove", "user.reset"]


@pytest.mark.parametrize(
    ("options", "rank"),
    [([], ("admin", True)), (["--no-administrator"], ("admin", False)), (["--role", "editor"], ("editor", False))],
)
def test_token_create_prints_just_the_token(tickwork, installation, options, rank):
    token = tickwork("token", "create", "ci", *options).out.removesuffix("\n")
    caller = authenticate(installation, token)
    assert (caller.role, caller.is_administrator) == rank
    listed = tickwork("token", "list").out
    assert "ci" in listed and token not in listed + str(tickwork.json("token", "list"))
    assert tickwork("token", "revoke", "ci").code == 0
    assert tickwork.json("token", "list") == []


def test_host_access_is_switched_for_one_workspace(tickwork):
    assert tickwork("workspace", "add", "sales").code == 0
    for option, allowed in (("--host-access", True), ("--no-host-access", False)):
        assert tickwork("workspace", "set", "sales", option).code == 0
        assert [each["host_access"] for each in tickwork.json("workspace", "list")] == [False, allowed]
    assert tickwork.json("audit", "--workspace", "sales")[0]["detail"] == "withdrawn"


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("user add ana", "not one mail address"),
        (f"user add {ANA} --language fr", "en, ja, zh"),
        (f"user reset {ANA}", "has no account"),
        (f"user role {ANA}", "give a role"),
        ("token create ci --expires-in soon", "not a duration"),
        ("workspace add default", "already"),
        ("workspace add A/B", "lower-case"),
        ("workspace set defualt --host-access", '"default"'),
    ],
)
def test_bad_input_is_explained(tickwork, line, reason):
    finished = tickwork(*line.split())
    assert (finished.code, finished.out) == (2, "") and reason in finished.err

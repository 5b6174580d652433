import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

import argon2
import pytest

from tests.support.accounts import PASSWORD, a_session, cheap_hashes, token_of  # noqa: F401
from tickwork.model.errors import InvalidInputError, NotFoundError, TooManyAttemptsError, UnauthenticatedError
from tickwork.operations import accounts
from tickwork.operations.accounts import throttle
from tickwork.operations.accounts.credentials import password_matches
from tickwork.store.accounts import languages_of

ANA = "ana@example.com"


@pytest.fixture
def session(rig):
    return a_session(rig.caller, ANA, "editor")


def attempt(rig, client, password="a wrong password", email=ANA):
    try:
        accounts.sign_in(rig.installation, email, password, client)
    except (UnauthenticatedError, TooManyAttemptsError) as error:
        return getattr(error, "retry_after", "wrong")
    return "in"


def test_a_session_lasts_until_sign_out_or_expiry(rig, session):
    second = accounts.sign_in(rig.installation, " ＡＮＡ@Example.com", PASSWORD, "office")
    caller = accounts.session_caller(rig.installation, second, "default")
    assert (caller.who, caller.role, caller.is_administrator) == (ANA, "editor", False)
    accounts.sign_out(rig.installation, second)
    with pytest.raises(UnauthenticatedError):
        accounts.session_user(rig.installation, second)
    rig.clock.advance(accounts.SESSION_SECONDS - 1)
    assert accounts.session_user(rig.installation, session).email == ANA
    rig.clock.advance(1)
    with pytest.raises(UnauthenticatedError):
        accounts.session_user(rig.installation, session)


@pytest.mark.one_database
def test_a_session_does_not_open_another_workspace(rig, session):
    accounts.create_workspace(rig.caller, "other")
    with pytest.raises(NotFoundError):
        accounts.session_caller(rig.installation, session, "other")
    assert [each.name for each in accounts.list_workspaces(accounts.authenticate(rig.installation, session))] == [
        "default"
    ]


@pytest.mark.one_database
@pytest.mark.parametrize("email", [ANA, "nobody@example.com", "invited@example.com", "no address\0\ud800"])
def test_every_address_gets_the_same_answers_for_one_hash_each(rig, session, monkeypatch, email):
    accounts.invite(rig.caller, "invited@example.com")
    kind, hashed = type(argon2.PasswordHasher()), []
    for name in ("hash", "verify"):
        real = getattr(kind, name)
        monkeypatch.setattr(kind, name, lambda *given, real=real: hashed.append(1) or real(*given))
    assert [attempt(rig, "away", email=email) for _ in range(6)] == ["wrong"] * 5 + [900]
    assert len(hashed) == 5


def test_guesses_made_at_once_cannot_outrun_the_limit(rig, session):
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda _: attempt(rig, "away"), range(12))).count("wrong") == 5
    rig.clock.advance(600)
    assert attempt(rig, "away", PASSWORD) == 300
    rig.clock.advance(300)
    assert attempt(rig, "away", PASSWORD) == "in"


@pytest.mark.one_database
def test_strangers_cannot_lock_the_owner_out(rig, session):
    assert {attempt(rig, f"stranger {n}") for n in range(throttle.PER_ACCOUNT)} == {"wrong"}
    assert attempt(rig, "hotel", PASSWORD) == 900
    assert attempt(rig, "home", PASSWORD) == "in"
    assert attempt(rig, "one more stranger") == 900
    accounts.redeem_link(rig.installation, token_of(accounts.reset_link(rig.caller, ANA).link), PASSWORD, "hotel")
    assert attempt(rig, "hotel", PASSWORD) == "in"


@pytest.mark.one_database
def test_one_network_cannot_try_every_account(rig, monkeypatch):
    monkeypatch.setattr(throttle, "PER_CLIENT", 3)
    answers = [attempt(rig, f"2001:db8::{n}", email=f"{n}@example.com") for n in range(4)]
    assert answers == ["wrong"] * 3 + [900]
    assert attempt(rig, "2001:db8:0:1::1") == "wrong"


def test_only_two_hashes_run_at_once_and_a_crowd_is_turned_away(monkeypatch):
    go, started = threading.Event(), []
    monkeypatch.setattr(type(argon2.PasswordHasher()), "hash", lambda *_: started.append(1) or go.wait(60))
    with ThreadPoolExecutor(17) as pool:
        checks = [pool.submit(password_matches, PASSWORD, None) for _ in range(17)]
        refused = next(as_completed(checks, 60)).exception()
        at_once = len(started)
        go.set()
    assert isinstance(refused, TooManyAttemptsError)
    assert at_once <= 2 and len(started) == 16


def test_a_new_password_needs_the_old_one_and_ends_other_sessions(rig, session):
    other = accounts.sign_in(rig.installation, ANA, PASSWORD, "office")
    with pytest.raises(InvalidInputError, match="current password"):
        accounts.change_password(rig.installation, session, "a guess", "ｎｅｗ password", "home")
    with pytest.raises(InvalidInputError, match="10 to"):
        accounts.change_password(rig.installation, session, PASSWORD, "short", "home")
    accounts.change_password(rig.installation, session, PASSWORD, "ｎｅｗ password", "home")
    assert accounts.session_user(rig.installation, session).email == ANA
    with pytest.raises(UnauthenticatedError):
        accounts.session_user(rig.installation, other)
    assert [attempt(rig, "home", password) for password in (PASSWORD, "new password")] == ["wrong", "in"]


def test_settings_are_kept_and_choose_the_language_of_mail(rig, session):
    accounts.invite(rig.caller, "li@example.com", language="zh")
    accounts.save_user_settings(rig.installation, session, language="ja")
    user = accounts.save_user_settings(rig.installation, session, timezone="asia/tokyo")
    assert (user.language, user.timezone) == ("ja", "Asia/Tokyo")
    with rig.database.read() as tx:
        found = languages_of(tx, ["Ana@example.com", "li@example.com", "nobody@example.com"])
    assert found == {"Ana@example.com": "ja", "li@example.com": "zh"}
    assert accounts.save_user_settings(rig.installation, session, language="").language is None
    for wrong in ({"language": "fr"}, {"timezone": "Mars/Base"}):
        with pytest.raises(InvalidInputError) as refusal:
            accounts.save_user_settings(rig.installation, session, **wrong)
        assert refusal.value.field in wrong

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.accounts import PASSWORD, a_member, a_session, cheap_hashes, token_of  # noqa: F401
from tickwork.model.errors import (
    ConflictError,
    ForbiddenError,
    InvalidInputError,
    NotFoundError,
    TooManyAttemptsError,
    UnauthenticatedError,
)
from tickwork.operations import accounts
from tickwork.operations.addresses import base_url, remember_address

ANA = "ana@example.com"
OTHER_PASSWORD = "somebody else's choice"


def redeem(rig, link, password=PASSWORD, **options):
    return accounts.redeem_link(rig.installation, token_of(getattr(link, "link", link)), password, "here", **options)


def workspaces(rig, session):
    return {each.workspace: each.role for each in accounts.session_user(rig.installation, session).workspaces}


def admin_of(rig, workspace):
    accounts.create_workspace(rig.caller, workspace)
    return a_member(accounts.in_workspace(rig.caller, workspace), f"admin@{workspace}.example", "admin")


def test_set_up_links_make_one_administrator_between_them(rig):
    links = [accounts.setup_link(rig.installation) for _ in range(3)]
    assert accounts.look_up_link(rig.installation, token_of(links[0])).purpose == "setup"
    with pytest.raises(InvalidInputError, match="not one mail address"):
        redeem(rig, links[0])
    with ThreadPoolExecutor(6) as pool:
        tries = [pool.submit(redeem, rig, link, email=f"{n}@example.com") for n, link in enumerate(links * 2)]
    [session] = [each.result() for each in tries if not isinstance(each.exception(), NotFoundError)]
    assert accounts.session_user(rig.installation, session).is_administrator
    assert accounts.setup_link(rig.installation) is None


def test_links_begin_with_the_setting_or_else_the_last_address_served(rig):
    assert base_url(rig.installation) == "http://127.0.0.1:8470"
    for port in (1, 2):
        remember_address(rig.installation, f"http://127.0.0.1:{port}")
    assert accounts.setup_link(rig.installation).startswith("http://127.0.0.1:2/welcome/")
    rig.configure(url="https://example.com/tick/")
    assert accounts.invite(rig.caller, ANA).link.startswith("https://example.com/tick/welcome/")


def test_an_invitation_works_once_and_not_when_replaced_withdrawn_or_old(rig):
    replaced, used = accounts.invite(rig.caller, ANA, "admin"), accounts.invite(rig.caller, ANA, "operator")
    withdrawn, old = accounts.invite(rig.caller, "bo@example.com"), accounts.invite(rig.caller, "cy@example.com")
    accounts.remove_member(rig.caller, "bo@example.com")
    with pytest.raises(InvalidInputError):
        redeem(rig, used, "short")
    assert workspaces(rig, redeem(rig, used)) == {"default": "operator"}
    for link in (replaced, used, withdrawn):
        with pytest.raises(NotFoundError):
            redeem(rig, link)
    assert [each.state for each in accounts.list_members(rig.caller)] == ["active", "invited"]
    rig.clock.advance(7 * 86400)
    with pytest.raises(NotFoundError):
        redeem(rig, old)


@pytest.mark.one_database
def test_an_admin_neither_gains_nor_learns_of_an_account_by_inviting_it(rig):
    session, admin = a_session(rig.caller, ANA), admin_of(rig, "other")
    link = accounts.invite(admin, ANA, "editor", language="zh")
    unknown = accounts.invite(admin, "nobody@example.com", "editor", language="zh")
    seen = [accounts.look_up_link(rig.installation, token_of(each.link)) for each in (link, unknown)]
    assert seen[0].model_dump(exclude={"email"}) == seen[1].model_dump(exclude={"email"})
    for each in (link, unknown):
        assert workspaces(rig, redeem(rig, each, OTHER_PASSWORD)) == {"other": "editor"}
    with pytest.raises(ForbiddenError):
        accounts.reset_link(admin, ANA)
    with pytest.raises(ForbiddenError):
        accounts.invite(admin, "friend@example.com", administrator=True)
    assert workspaces(rig, session) == {"default": "viewer"}
    assert accounts.session_user(rig.installation, session).language is None
    accounts.remove_member(admin, ANA)
    assert workspaces(rig, redeem(rig, accounts.invite(admin, ANA, "editor"))) == {
        "default": "viewer",
        "other": "editor",
    }


def test_taking_an_address_first_keeps_nobody_out(rig):
    taken = a_session(admin_of(rig, "first"), ANA, "admin", OTHER_PASSWORD)
    a_session(admin_of(rig, "second"), ANA, "editor")
    assert workspaces(rig, accounts.sign_in(rig.installation, ANA, PASSWORD, "here")) == {"second": "editor"}
    assert workspaces(rig, taken) == {"first": "admin"}
    assert workspaces(rig, redeem(rig, accounts.reset_link(rig.caller, ANA))) == {"first": "admin", "second": "editor"}
    with pytest.raises(UnauthenticatedError):
        accounts.sign_in(rig.installation, ANA, OTHER_PASSWORD, "here")


@pytest.mark.one_database
def test_an_account_of_the_same_address_buys_no_more_guesses(rig):
    a_session(rig.caller, ANA)
    redeem(rig, accounts.invite(admin_of(rig, "other"), ANA), OTHER_PASSWORD)
    for _ in range(4):
        accounts.sign_in(rig.installation, ANA, OTHER_PASSWORD, "here")
    with pytest.raises(TooManyAttemptsError):
        accounts.sign_in(rig.installation, ANA, "one more guess", "here")


@pytest.mark.one_database
def test_an_administrators_invitation_does_not_open_a_confirmed_account(rig):
    a_session(rig.caller, ANA)
    link = accounts.invite(rig.caller, ANA, administrator=True)
    assert accounts.look_up_link(rig.installation, token_of(link.link)).has_account
    for error in [InvalidInputError] * 5 + [TooManyAttemptsError]:
        with pytest.raises(error):
            redeem(rig, link, OTHER_PASSWORD)


def test_taking_an_address_first_gains_nothing_that_others_give_it(rig):
    first, second = admin_of(rig, "first"), admin_of(rig, "second")
    taken = a_session(first, ANA, "admin", OTHER_PASSWORD)
    token = accounts.create_token(accounts.authenticate(rig.installation, taken), "kept", "admin").token
    from_second, from_administrator = accounts.invite(second, ANA), accounts.invite(rig.caller, ANA)
    assert workspaces(rig, taken) == {"first": "admin"}
    with pytest.raises(ConflictError, match="anyone may have used"):
        accounts.change_member(accounts.in_workspace(rig.caller, "first"), ANA, administrator=True)
    redeem(rig, from_administrator)
    assert workspaces(rig, redeem(rig, from_second)).keys() == {"default", "first", "second"}
    for secret in (taken, token):
        with pytest.raises(UnauthenticatedError):
            accounts.authenticate(rig.installation, secret)


@pytest.mark.one_database
def test_an_earlier_invitation_does_not_overwrite_a_later_password(rig):
    earlier = accounts.invite(admin_of(rig, "other"), ANA)
    a_session(rig.caller, ANA)
    assert workspaces(rig, redeem(rig, earlier, OTHER_PASSWORD)) == {"other": "viewer"}
    assert workspaces(rig, accounts.sign_in(rig.installation, ANA, PASSWORD, "here")) == {"default": "viewer"}


def test_a_link_ends_with_the_authority_of_its_maker(rig):
    a_member(rig.caller, "stays@example.com", "admin")
    by_member = accounts.invite(a_member(rig.caller, ANA, "admin"), "alias@example.com", "admin")
    token = accounts.create_token(rig.caller, "leaked", "admin").token
    by_token = accounts.invite(accounts.authenticate(rig.installation, token), "second-alias@example.com", "admin")
    accounts.change_member(rig.caller, ANA, "editor")
    accounts.revoke_token(rig.caller, "leaked")
    for link in (by_member, by_token):
        with pytest.raises(NotFoundError):
            redeem(rig, link)


def test_a_reset_replaces_the_password_and_ends_every_session_token_and_link(rig):
    session = redeem(rig, accounts.invite(rig.caller, ANA, "admin"))
    thief = accounts.session_caller(rig.installation, session)
    token, invitation = accounts.create_token(thief, "mine", "admin").token, accounts.invite(thief, "bo@example.com")
    assert workspaces(rig, redeem(rig, accounts.reset_link(rig.caller, ANA), OTHER_PASSWORD)) == {"default": "admin"}
    with pytest.raises(UnauthenticatedError):
        accounts.authenticate(rig.installation, token)
    with pytest.raises(NotFoundError):
        redeem(rig, invitation)
    with pytest.raises(UnauthenticatedError):
        accounts.session_user(rig.installation, session)
    with pytest.raises(UnauthenticatedError):
        accounts.sign_in(rig.installation, ANA, PASSWORD, "here")
    assert accounts.sign_in(rig.installation, ANA, OTHER_PASSWORD, "here")


@pytest.mark.one_database
def test_no_credential_is_stored_as_it_was_given(rig, tmp_path):
    link = token_of(accounts.setup_link(rig.installation))
    secrets = [link, PASSWORD, a_session(rig.caller, ANA), accounts.create_token(rig.caller, "ci", "viewer").token]
    with pytest.raises(UnauthenticatedError):
        accounts.sign_in(rig.installation, PASSWORD, "typed one field late", "here")
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("tickwork.db*") if file.is_file())
    assert b"$argon2id$" in stored
    assert [secret for secret in secrets if secret.encode() in stored] == []

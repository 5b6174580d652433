import pytest

from tests.support.accounts import a_member, cheap_hashes, token_of  # noqa: F401
from tickwork.model.errors import ConflictError, ForbiddenError, InvalidInputError, NotFoundError, UnauthenticatedError
from tickwork.operations import accounts
from tickwork.operations.accounts import authenticate, create_token, list_tokens, revoke_token
from tickwork.operations.audit import list_audit_log

ANA = "ana@example.com"


def test_a_members_token_neither_outranks_nor_outlives_them(rig):
    accounts.create_workspace(rig.caller, "other")
    a_member(accounts.in_workspace(rig.caller, "other"), ANA)
    ana = a_member(rig.caller, ANA, "editor")
    with pytest.raises(ForbiddenError):
        create_token(ana, "more", "admin")
    token = create_token(ana, "mine", "editor").token
    assert authenticate(rig.installation, token).who == f"{ANA} (token mine)"
    accounts.change_member(rig.caller, ANA, "viewer")
    assert authenticate(rig.installation, token).role == "viewer"
    accounts.remove_member(rig.caller, ANA)
    a_member(rig.caller, ANA, "editor")
    with pytest.raises(UnauthenticatedError):
        authenticate(rig.installation, token)


def test_a_token_administers_only_if_made_so_and_while_its_owner_does(rig):
    ana = a_member(rig.caller, ANA, administrator=True)
    a_member(rig.caller, "bo@example.com", administrator=True)
    plain = authenticate(rig.installation, create_token(ana, "plain", "admin").token)
    assert (plain.is_administrator, plain.may_reach_host) == (False, False)
    with pytest.raises(ForbiddenError):
        create_token(plain, "more", "admin", administrator=True)
    token = create_token(ana, "all", "admin", administrator=True).token
    assert authenticate(rig.installation, token).is_administrator
    accounts.change_member(rig.caller, ANA, administrator=False)
    assert not authenticate(rig.installation, token).is_administrator


def test_a_token_expires_and_takes_those_that_it_made_with_it(rig):
    first = create_token(rig.caller, "first", "admin", expires_in="1h")
    second = create_token(authenticate(rig.installation, first.token), "second", "admin")
    link = accounts.invite(authenticate(rig.installation, first.token), ANA)
    assert second.expires_at == link.expires_at == first.expires_at
    assert [each.used_at is None for each in list_tokens(rig.caller)] == [False, True]
    rig.clock.advance(3600)
    with pytest.raises(UnauthenticatedError, match="expired"):
        authenticate(rig.installation, second.token)


@pytest.mark.one_database
def test_members_see_and_revoke_only_their_own(rig):
    ana = a_member(rig.caller, ANA)
    theirs, own = create_token(rig.caller, "ci", "admin"), create_token(ana, "ci", "viewer")
    assert [each.id for each in list_tokens(ana)] == [own.id]
    with pytest.raises(NotFoundError):
        revoke_token(ana, theirs.id)
    with pytest.raises(ConflictError, match="several"):
        revoke_token(rig.caller, "ci")
    revoke_token(ana, "ci")
    with pytest.raises(UnauthenticatedError):
        authenticate(rig.installation, own.token)


@pytest.mark.one_database
@pytest.mark.parametrize("name", ["", " ", "a\nb", "\0", "\ud800", "x" * 101])
def test_a_name_is_one_short_line(rig, name):
    with pytest.raises(InvalidInputError):
        create_token(rig.caller, name, "viewer")


def test_revoking_a_token_ends_all_that_came_from_it(rig):
    accounts.create_workspace(rig.caller, "other")
    leaked, kept = (create_token(rig.caller, name, "admin", administrator=True) for name in ("leaked", "kept"))
    child = create_token(authenticate(rig.installation, leaked.token), "child", "admin", administrator=True)
    elsewhere = accounts.in_workspace(authenticate(rig.installation, child.token), "other")
    grandchild, link = create_token(elsewhere, "grandchild", "viewer"), accounts.invite(elsewhere, ANA).link
    revoke_token(rig.caller, "leaked")
    for token in (leaked, child, grandchild):
        with pytest.raises(UnauthenticatedError):
            authenticate(rig.installation, token.token)
    with pytest.raises(NotFoundError):
        accounts.look_up_link(rig.installation, token_of(link))
    assert [each.id for each in list_tokens(rig.caller)] == [kept.id]
    entry = list_audit_log(accounts.in_workspace(rig.caller, "other")).items[0]
    assert (entry.action, entry.target) == ("token.revoke", "grandchild")

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.accounts import PASSWORD, a_member, cheap_hashes  # noqa: F401
from tickwork.model.errors import ConflictError, UnauthenticatedError
from tickwork.operations import accounts
from tickwork.operations.audit import list_audit_log
from tickwork.operations.paging import walk

ANA, BO = "ana@example.com", "bo@example.com"


def test_the_last_admin_stays_even_when_two_leave_at_once(rig):
    admins = [a_member(rig.caller, email, "admin") for email in (ANA, BO)]
    with ThreadPoolExecutor(2) as pool:
        leaving = [pool.submit(accounts.remove_member, admin, admin.who) for admin in admins]
    assert [isinstance(each.exception(), ConflictError) for each in leaving].count(True) == 1
    [last] = accounts.list_members(rig.caller)
    with pytest.raises(ConflictError, match="last admin"):
        accounts.change_member(rig.caller, last.email, "editor")


def test_an_administrator_is_not_removed_in_name_only(rig):
    a_member(rig.caller, ANA, administrator=True)
    a_member(rig.caller, BO, "admin")
    with pytest.raises(ConflictError, match="administers the installation"):
        accounts.remove_member(rig.caller, ANA)
    with pytest.raises(ConflictError, match="last administrator"):
        accounts.change_member(rig.caller, ANA, administrator=False)
    assert accounts.change_member(rig.caller, BO, administrator=True).is_administrator
    accounts.change_member(rig.caller, ANA, administrator=False)
    accounts.remove_member(rig.caller, ANA)
    with pytest.raises(UnauthenticatedError):
        accounts.sign_in(rig.installation, ANA, PASSWORD, "home")


def test_the_audit_log_says_who_changed_what_in_this_workspace_alone(rig):
    admin = a_member(rig.caller, ANA, "admin")
    accounts.create_workspace(rig.caller, "other", host_access=True)
    accounts.invite(admin, BO, "editor")
    accounts.remove_member(admin, BO)
    entries = walk(lambda cursor, _: list_audit_log(admin, cursor, 3))
    assert [(each.who, each.action, each.target, each.detail) for each in entries] == [
        (ANA, "member.remove", BO, None),
        (ANA, "member.invite", BO, "editor"),
        (ANA, "member.join", ANA, "admin"),
        ("tester", "member.invite", ANA, "admin"),
    ]

"""People for tests, who come in the way that real ones do."""

from functools import partial

import argon2
import pytest

from tickwork.operations.accounts import invite, redeem_link, session_caller

PASSWORD = "correct horse battery"


def token_of(link):
    return link.strip().rpartition("/")[2]


def a_session(inviter, email, role="viewer", password=PASSWORD, **options):
    link = invite(inviter, email, role, **options).link
    return redeem_link(inviter.installation, token_of(link), password, "home")


def a_member(inviter, email, role="viewer", **options):
    """The caller of a new member of the inviter's workspace."""
    return session_caller(inviter.installation, a_session(inviter, email, role, **options), inviter.workspace.name)


@pytest.fixture(autouse=True)
def cheap_hashes(monkeypatch):
    """Import this for real Argon2 at its lowest cost."""
    monkeypatch.setattr(argon2, "PasswordHasher", partial(argon2.PasswordHasher, 1, 8, 1))

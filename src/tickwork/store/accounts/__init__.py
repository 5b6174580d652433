"""Users, members, tokens, sessions, one-time links and attempts to sign in."""

from tickwork.store.accounts.users import languages_of

__all__ = ["languages_of"]

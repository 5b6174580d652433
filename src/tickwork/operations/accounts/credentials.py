"""Addresses, passwords and random secrets, and the forms in which they are stored."""

import hashlib
import secrets
import threading
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tickwork.definitions.fields import check_address
from tickwork.model.errors import InvalidInputError, TooManyAttemptsError
from tickwork.model.values import storable
from tickwork.store.accounts.users import User

MIN_PASSWORD_CHARACTERS = 10
MAX_PASSWORD_CHARACTERS = 1000

# A hash takes 64 MB, and each request that waits for its turn holds one of the server's threads.
_hashing = threading.Semaphore(2)
_admitted = threading.Semaphore(16)


def new_secret(prefix: str = "") -> str:
    return prefix + secrets.token_urlsafe(32)


def digest(secret: str) -> str:
    """Enough for 256 random bits, which cannot be guessed however fast the hash is."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def plain_email(text: str) -> str:
    """The one spelling of an address, however it was typed."""
    return unicodedata.normalize("NFKC", storable(text[:1000])).strip().lower()


def checked_email(text: str) -> str:
    try:
        return check_address(plain_email(text))
    except ValueError as error:
        raise InvalidInputError(str(error), "email") from None


def hash_password(password: str, field: str = "password") -> str:
    from argon2 import PasswordHasher

    if not MIN_PASSWORD_CHARACTERS <= len(password) <= MAX_PASSWORD_CHARACTERS:
        limits = f"{MIN_PASSWORD_CHARACTERS} to {MAX_PASSWORD_CHARACTERS:,}"
        raise InvalidInputError(f"a password takes {limits} characters", field)
    with _turn_to_hash():
        return PasswordHasher().hash(_encoded(password))


def password_matches(password: str, stored_hash: str | None) -> bool:
    """Takes as long without a stored hash as with one."""
    from argon2 import PasswordHasher
    from argon2.exceptions import VerifyMismatchError

    with _turn_to_hash():
        if stored_hash is None:
            PasswordHasher().hash(_encoded(password))
            return False
        try:
            return PasswordHasher().verify(stored_hash, _encoded(password))
        except VerifyMismatchError:
            return False


def holder_of(password: str, users: Sequence[User]) -> User | None:
    """The first who has this password. Takes as long with nobody as with one."""
    if not users:
        password_matches(password, None)
    return next((user for user in users if password_matches(password, user.password_hash)), None)


def _encoded(password: str) -> bytes:
    # Input methods differ in how they spell the same characters.
    return unicodedata.normalize("NFKC", storable(password[: MAX_PASSWORD_CHARACTERS + 1])).encode()


@contextmanager
def _turn_to_hash() -> Iterator[None]:
    if not _admitted.acquire(blocking=False):
        raise TooManyAttemptsError(2)
    try:
        with _hashing:
            yield
    finally:
        _admitted.release()

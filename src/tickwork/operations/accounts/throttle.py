"""Limits on guessing passwords, kept in the database so that they hold across nodes and restarts.

The limit on an account spares the clients that have signed in to it before: strangers cannot lock its owner out.
"""

import math
from collections.abc import Sequence
from ipaddress import IPv6Address, IPv6Network, ip_address

from tickwork.model.errors import TooManyAttemptsError
from tickwork.model.values import storable
from tickwork.operations.accounts.credentials import digest, holder_of
from tickwork.schedules.days import DAY_MS
from tickwork.store.accounts.sessions import add_attempt, attempts_since, is_known_client, remember_client
from tickwork.store.accounts.users import User, users_by_email
from tickwork.store.database import Database
from tickwork.store.transaction import Transaction

WINDOW_MS = 15 * 60_000
KNOWN_FOR_MS = 90 * DAY_MS
PER_ACCOUNT_AND_CLIENT = 5
PER_ACCOUNT = 20
PER_CLIENT = 50


def check_password(
    database: Database, email: str, client_address: str, password: str, users: Sequence[User]
) -> User | None:
    """The first of the address's `users` that has this password.

    The attempt is counted before the check, so that guesses made at once cannot outrun the limit.
    """
    account, client = digest(email), _client(client_address)

    def count(tx: Transaction) -> None:
        tx.lock("sign-in")
        _refuse_past_limits(tx, account, client)
        add_attempt(tx, account, client, tx.now - WINDOW_MS)

    # A flood of refused attempts takes no write lock from the scheduler.
    with database.read() as tx:
        _refuse_past_limits(tx, account, client)
    database.transact(count)
    return holder_of(password, users)


def trust_client(tx: Transaction, user: User, client_address: str) -> None:
    # Or one could guess at another account of the address for ever, by signing in to one's own in between.
    if user.confirmed or len(users_by_email(tx, user.email)) == 1:
        remember_client(tx, digest(user.email), _client(client_address), tx.now - KNOWN_FOR_MS)


def _refuse_past_limits(tx: Transaction, account: str, client: str) -> None:
    attempts = attempts_since(tx, account, client, tx.now - WINDOW_MS)
    limits = [([each for each in attempts if (each.account, each.client) == (account, client)], PER_ACCOUNT_AND_CLIENT)]
    if not is_known_client(tx, account, client):
        limits.append(([each for each in attempts if each.account == account], PER_ACCOUNT))
        limits.append(([each for each in attempts if each.client == client], PER_CLIENT))
    if blocking := [counted[limit - 1].at for counted, limit in limits if len(counted) >= limit]:
        raise TooManyAttemptsError(math.ceil((max(blocking) + WINDOW_MS - tx.now) / 1000))


def _client(address: str) -> str:
    """One IPv6 subscriber has a whole /64."""
    try:
        ip = ip_address(address)
    except ValueError:
        return storable(address[:100])
    if isinstance(ip, IPv6Address):
        return str(ip.ipv4_mapped or IPv6Network((int(ip), 64), strict=False))
    return str(ip)

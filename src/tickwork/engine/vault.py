"""Secrets at rest: AES-256-GCM, each value bound to the place where it is kept.

Everything in a database is sealed with one key, which each value names. So a node with another key cannot add
values that the rest could not open, and a rotation is one transaction.
"""

import base64
import hashlib
import json
import os
from collections.abc import Sequence
from typing import NamedTuple

from tickwork.engine.vault_connections import WorkspaceConnections
from tickwork.engine.vault_keys import Key, KeyRing
from tickwork.model.connection import Connections
from tickwork.model.errors import ConflictError, SetupError
from tickwork.model.settings import Settings
from tickwork.store.database import Database
from tickwork.store.sealed import any_sealed, discard_sealed, lock_sealed, replace_sealed
from tickwork.store.transaction import Transaction

Place = Sequence[str | int | None]

_NONCE_BYTES = 12
_ALTERED = "a stored secret is damaged, or was moved or altered in the database: save it again"


class _Sealed(NamedTuple):
    key_id: str
    place: str
    """A digest, so that a rotation can seal the value again without knowing what it is."""
    content: str


class Vault:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.database = database
        self.keys = KeyRing(settings.key, database)

    def connections_of(self, workspace_id: int) -> Connections:
        return WorkspaceConnections(self, workspace_id)

    def seal(self, tx: Transaction, text: str, place: Place) -> str:
        """For a `sealed_column`, in the write transaction that stores it."""
        return _encrypt(self._key_in_use(tx) or self.keys.newest(), text.encode(), _digest(place))

    def open(self, sealed: str, place: Place) -> str:
        return self._decrypt(_parse(sealed)._replace(place=_digest(place))).decode()

    def rotate(self, tx: Transaction) -> int:
        """Seal everything with a new key, or with the first of `TICKWORK_KEY`. Returns the number of values."""
        old = self._key_in_use(tx)
        new = self.keys.add() if self.keys.file else self.keys.newest()
        if new == old:
            raise SetupError(
                "the first key in TICKWORK_KEY is in use already. To rotate, give every node a TICKWORK_KEY "
                "with the new key on its first line and the present one on its second"
            )
        return replace_sealed(tx, lambda text: _encrypt(new, self._decrypt(sealed := _parse(text)), sealed.place))

    def forget(self, tx: Transaction) -> None:
        """Discard all that is sealed, for when its key is gone for good."""
        lock_sealed(tx)
        if (sealed := any_sealed(tx)) is None or self.keys.holds(_parse(sealed).key_id):
            raise ConflictError("no key is missing, so nothing was discarded")
        discard_sealed(tx)

    def _key_in_use(self, tx: Transaction) -> Key | None:
        lock_sealed(tx)
        sealed = any_sealed(tx)
        return self.keys.find(_parse(sealed).key_id) if sealed else None

    def _decrypt(self, sealed: _Sealed) -> bytes:
        from cryptography.exceptions import InvalidTag
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        cipher = AESGCM(self.keys.find(sealed.key_id).material)
        try:
            content = base64.b64decode(sealed.content)
            return cipher.decrypt(content[:_NONCE_BYTES], content[_NONCE_BYTES:], sealed.place.encode())
        except (InvalidTag, ValueError):
            raise SetupError(_ALTERED) from None


def _encrypt(key: Key, plain: bytes, place: str) -> str:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    nonce = os.urandom(_NONCE_BYTES)
    content = nonce + AESGCM(key.material).encrypt(nonce, plain, place.encode())
    return ".".join(_Sealed(key.id, place, base64.b64encode(content).decode()))


def _parse(sealed: str) -> _Sealed:
    if len(parts := sealed.split(".")) != len(_Sealed._fields):
        raise SetupError(_ALTERED)
    return _Sealed._make(parts)


def _digest(place: Place) -> str:
    return hashlib.sha256(json.dumps(list(place)).encode()).hexdigest()

"""One workspace's connections, into the vault and out of it."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from tickwork.model.connection import Connection
from tickwork.model.errors import NotFoundError, SetupError
from tickwork.model.spelling import suggestion
from tickwork.model.values import storable
from tickwork.store.connections import SealedConnection, all_connections, connection_named, put_connection
from tickwork.store.sealed import lock_sealed
from tickwork.store.transaction import Transaction

if TYPE_CHECKING:
    from tickwork.engine.vault import Vault

_OWN_FIELDS = ("username", "secret", "header")


def destination(connection: Connection) -> dict[str, str | None]:
    """All that decides who gets to see the secrets."""
    extra = connection.extra
    return {
        "url": connection.url,
        "header": connection.header,
        "token_url": extra.get("token_url"),
        "host_key": extra.get("host_key"),
    }


class WorkspaceConnections:
    def __init__(self, vault: "Vault", workspace_id: int) -> None:
        self._vault = vault
        self._workspace_id = workspace_id
        self._handed_out: dict[str, dict[str, str | None]] = {}

    def get(self, name: str) -> Connection:
        with self._vault.database.read() as tx:
            stored = self.find(tx, name)
        connection = self.open(stored)
        self._handed_out.setdefault(name, destination(connection))
        return connection

    def update_extra(self, name: str, changes: Mapping[str, str]) -> None:
        def update(tx: Transaction) -> None:
            lock_sealed(tx)
            stored = self.find(tx, name)
            connection = self.open(stored)
            # A token of the old server must not follow a connection that was pointed elsewhere meanwhile.
            if self._handed_out.get(name) in (None, destination(connection)):
                changed = replace(connection, extra={**connection.extra, **changes})
                self.put(tx, changed, stored.updated_by, stored.updated_at)

        self._vault.database.transact(update)

    def find(self, tx: Transaction, name: str) -> SealedConnection:
        name = storable(name)[:200]
        if (stored := connection_named(tx, self._workspace_id, name)) is None:
            known = [each.name for each in all_connections(tx, self._workspace_id)]
            raise NotFoundError(f'there is no connection "{name}"{suggestion(name, known)}')
        return stored

    def open(self, stored: SealedConnection) -> Connection:
        try:
            text = self._vault.open(stored.sealed, self._place(stored.name, stored.url))
        except SetupError as error:
            raise SetupError(f'connection "{stored.name}": {error}') from None
        return Connection(stored.name, stored.url, **json.loads(text))

    def put(self, tx: Transaction, connection: Connection, who: str, at: int) -> SealedConnection:
        own = {name: value for name in _OWN_FIELDS if (value := getattr(connection, name))}
        text = json.dumps({**own, "extra": dict(connection.extra)})
        sealed = self._vault.seal(tx, text, self._place(connection.name, connection.url))
        fields = json.dumps([*own, *sorted(connection.extra)])
        stored = SealedConnection(self._workspace_id, connection.name, connection.url, fields, sealed, at, who)
        put_connection(tx, stored)
        return stored

    def _place(self, name: str, url: str | None) -> tuple[str, int, str, str | None]:
        return "connection", self._workspace_id, name, url

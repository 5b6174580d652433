"""Saving, listing and removing connections. What is sealed goes in, and never comes back out through here."""

import json
import socket
from collections.abc import Mapping

from tickwork.engine.vault_connections import WorkspaceConnections, destination
from tickwork.model.connection import Connection
from tickwork.model.errors import ConflictError, InvalidInputError
from tickwork.model.roles import Role
from tickwork.operations.caller import Caller
from tickwork.operations.connections_checks import (
    Dependents,
    check_destination,
    check_name,
    check_unused_by_trusted,
    check_values,
    dependents_of_connections,
)
from tickwork.operations.views import Moment, View, moment
from tickwork.store.audit import Change, record_changes
from tickwork.store.connections import SealedConnection, all_connections, connection_named, delete_connection
from tickwork.store.nodes import live_nodes
from tickwork.store.recording import channels_left_on
from tickwork.store.sealed import lock_sealed
from tickwork.store.transaction import Transaction
from tickwork.store.workspaces import all_workspaces

MAX_CONNECTIONS = 1000


class ConnectionView(View):
    name: str
    url: str | None
    fields: list[str]
    """The names of what it holds."""
    used_by: list[str]
    updated_at: Moment
    updated_by: str


def save_connection(
    caller: Caller,
    name: str,
    *,
    url: str | None = None,
    username: str | None = None,
    secret: str | None = None,
    header: str | None = None,
    extra: Mapping[str, str] | None = None,
    replace: bool = False,
) -> ConnectionView:
    """Add or change one. None keeps what is stored and an empty text removes it; `replace` keeps nothing."""
    caller.require(Role.EDITOR)
    check_name(name)
    connections = _connections(caller)

    def save(tx: Transaction) -> SealedConnection:
        lock_sealed(tx)
        check_unused_by_trusted(tx, caller, name)
        stored = connection_named(tx, caller.workspace.id, name)
        if stored is None and len(all_connections(tx, caller.workspace.id)) >= MAX_CONNECTIONS:
            raise ConflictError(f"a workspace has at most {MAX_CONNECTIONS:,} connections: remove some")
        old = Connection(name) if stored is None or replace else connections.open(stored)
        new = Connection(
            name,
            url=_line(url, old.url),
            username=_line(username, old.username),
            secret=old.secret if secret is None else secret,
            header=_line(header, old.header),
            extra={key: value for key, value in {**old.extra, **(extra or {})}.items() if value},
        )
        check_values(new)
        if destination(new) != destination(old):
            check_destination(caller, new)
            _require_secrets_again(old, new, {*(extra or ()), *(() if secret is None else ["secret"])})
        if stored is not None and (new.url or "").rstrip("/") != (stored.url or "").rstrip("/"):
            _refuse_to_strand_recordings(tx, caller, name)
        caller.audit(tx, "connection.update" if stored else "connection.create", name, new.url)
        return connections.put(tx, new, caller.who, tx.now)

    saved = caller.database.transact(save)
    with caller.database.read() as tx:
        return _view(saved, dependents_of_connections(tx, caller)[name])


def list_connections(caller: Caller) -> list[ConnectionView]:
    """Needs no key."""
    caller.require(Role.VIEWER)
    with caller.database.read() as tx:
        dependents = dependents_of_connections(tx, caller)
        return [_view(each, dependents[each.name]) for each in all_connections(tx, caller.workspace.id)]


def get_connection(caller: Caller, name: str) -> ConnectionView:
    caller.require(Role.VIEWER)
    with caller.database.read() as tx:
        return _view(_connections(caller).find(tx, name), dependents_of_connections(tx, caller)[name])


def remove_connection(caller: Caller, name: str) -> ConnectionView:
    """Needs no key, and is not held up by the workflows that use it: a leaked secret must go at once."""
    caller.require(Role.EDITOR)

    def remove(tx: Transaction) -> SealedConnection:
        lock_sealed(tx)
        stored = _connections(caller).find(tx, name)
        check_unused_by_trusted(tx, caller, name)
        delete_connection(tx, caller.workspace.id, name)
        caller.audit(tx, "connection.remove", name)
        return stored

    removed = caller.database.transact(remove)
    with caller.database.read() as tx:
        return _view(removed, dependents_of_connections(tx, caller)[name])


def rotate_key(caller: Caller) -> int:
    """Returns how many secrets were encrypted anew, over all workspaces."""
    caller.require_administrator()

    def rotate(tx: Transaction) -> int:
        _refuse_to_strand_other_machines(tx, caller)
        count = caller.installation.vault.rotate(tx)
        caller.audit(tx, "key.rotate", "installation")
        return count

    return caller.database.transact(rotate)


def forget_key(caller: Caller) -> dict[str, list[str]]:
    """Give up a lost key and all that it encrypted. Returns the connections to add again, by workspace."""
    caller.require_administrator()

    def forget(tx: Transaction) -> dict[str, list[str]]:
        lock_sealed(tx)
        lost = {each: [one.name for one in all_connections(tx, each.id)] for each in all_workspaces(tx)}
        caller.installation.vault.forget(tx)
        caller.audit(tx, "key.forget", "installation")
        for workspace, names in lost.items():
            changes = [Change("connection.remove", name, "its key was lost") for name in names]
            record_changes(tx, workspace.id, caller.who, changes)
        return {workspace.name: names for workspace, names in lost.items() if names}

    return caller.database.transact(forget)


def _refuse_to_strand_other_machines(tx: Transaction, caller: Caller) -> None:
    if caller.installation.vault.keys.file is None or caller.database.backend.file:
        return
    if elsewhere := {node.host for node in live_nodes(tx)} - {socket.gethostname()}:
        raise ConflictError(
            f"a node on {min(elsewhere)} would not get the new key, which goes into a file on this machine: "
            "give every node the key through TICKWORK_KEY, and rotate that way"
        )


def _refuse_to_strand_recordings(tx: Transaction, caller: Caller, name: str) -> None:
    """A recorder that does not answer could not be stopped anyway, and may well have moved."""
    if count := channels_left_on(tx, caller.workspace.id, name):
        raise ConflictError(
            f'the recorder "{name}" is recording {count:,} channel{"s" * (count != 1)}, which nothing would stop '
            "at the old URL; disable its plans first, or, for the same recorder, remove the connection and add it again"
        )


def _connections(caller: Caller) -> WorkspaceConnections:
    return WorkspaceConnections(caller.installation.vault, caller.workspace.id)


def _line(given: str | None, stored: str | None) -> str | None:
    return stored if given is None else given.strip() or None


def _require_secrets_again(old: Connection, new: Connection, given: set[str]) -> None:
    """Otherwise an editor could read them, by pointing the connection at a server of their own."""
    held = {*old.extra, *(["secret"] if old.secret else ())} - destination(old).keys()
    if missing := sorted(held - given):
        changed = next(part for part, value in destination(new).items() if value != destination(old)[part])
        message = f"changing the {changed} takes the secrets again: give {', '.join(missing)}"
        raise InvalidInputError(message, "secret" if "secret" in missing else "extra")


def _view(stored: SealedConnection, dependents: Dependents) -> ConnectionView:
    return ConnectionView(
        name=stored.name,
        url=stored.url,
        fields=json.loads(stored.fields),
        used_by=sorted(dependents.all),
        updated_at=moment(stored.updated_at),
        updated_by=stored.updated_by,
    )

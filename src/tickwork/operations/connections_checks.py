"""What a connection may hold, and who may change one. No message here repeats a value."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from json import loads
from urllib.parse import urlsplit

from tickwork.definitions.workflow import Workflow
from tickwork.engine.vault_connections import destination
from tickwork.model.connection import Connection
from tickwork.model.errors import ForbiddenError, InvalidInputError, TickworkError
from tickwork.model.values import storable
from tickwork.model.workflows import VIDEO_PROJECT
from tickwork.operations.caller import Caller
from tickwork.operations.host_access import is_internal_host
from tickwork.store.connections import possible_dependents
from tickwork.store.recording import recorders_of
from tickwork.store.transaction import Transaction

MAX_URL_CHARACTERS = 2000
MAX_VALUE_CHARACTERS = 16_384
MAX_FIELDS = 32

_ADVICE = "so only an administrator of the installation may do this, unless one allows host access for this workspace"


@dataclass(slots=True)
class Dependents:
    """The workflows that name one connection."""

    all: set[str] = field(default_factory=set)
    trusted: set[str] = field(default_factory=set)


def check_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise InvalidInputError('a connection\'s name is 1-100 letters, digits, "-", "_" and "."', "name")


def check_values(connection: Connection) -> None:
    extra = connection.extra
    if len(extra) > MAX_FIELDS:
        raise InvalidInputError(f"a connection has at most {MAX_FIELDS} extra fields", "extra")
    if not all(re.fullmatch(r"[A-Za-z]\w{0,39}", name, re.ASCII) for name in extra):
        raise InvalidInputError('a field\'s name is 1-40 ASCII letters, digits and "_"', "extra")
    own = {"url": connection.url, "username": connection.username, "header": connection.header}
    if taken := {*own, "secret"}.intersection(extra):
        raise InvalidInputError(f"{min(taken)} is set by itself, not as an extra field", "extra")
    for name, value in {**own, "secret": connection.secret, **extra}.items():
        if value and (len(value) > MAX_VALUE_CHARACTERS or storable(value) != value):
            message = f"{name} must be text of at most {MAX_VALUE_CHARACTERS:,} characters, without NUL"
            raise InvalidInputError(message, "extra" if name in extra else name)
    if connection.header and not re.fullmatch(r"[A-Za-z0-9!#$%&'*+.^_`|~-]{1,100}", connection.header):
        raise InvalidInputError("header is the name of an HTTP header alone, such as X-Api-Key", "header")
    if connection.url:
        _check_url(connection.url)
    if "token_url" in extra and not re.match("https?://", extra["token_url"], re.IGNORECASE):
        raise InvalidInputError("token_url must start with https:// or http://", "extra")
    if not (connection.url or connection.secret or connection.username or extra):
        raise InvalidInputError("the connection would be empty: give it a secret or a url", "secret")


def check_destination(caller: Caller, connection: Connection) -> None:
    """An early, clear refusal. A name that resolves to such an address is stopped when it is connected to."""
    for part in ("url", "token_url"):
        if (url := destination(connection)[part]) and not caller.may_reach_host and _is_private(url):
            raise ForbiddenError(f"the {part} is a loopback, private or link-local address, {_ADVICE}")


def check_unused_by_trusted(tx: Transaction, caller: Caller, name: str) -> None:
    """By name, so that it also covers a connection that such a workflow names but nobody has added yet.

    Whoever sets it chooses what that workflow's code is given, and where its unguarded requests go.
    """
    if not caller.may_reach_host and (workflows := dependents_of_connections(tx, caller)[name].trusted):
        raise ForbiddenError(f'the workflow "{min(workflows)}" uses "{name}" and may reach into the host, {_ADVICE}')


def dependents_of_connections(tx: Transaction, caller: Caller) -> defaultdict[str, Dependents]:
    dependents: defaultdict[str, Dependents] = defaultdict(Dependents)
    for dependent in possible_dependents(tx, caller.workspace.id):
        for name in _connections_in(dependent.definition):
            dependents[name].all.add(dependent.workflow)
            if dependent.trusted:
                dependents[name].trusted.add(dependent.workflow)
    # A recorder is trusted for one URL alone, so changing its connection gains nobody access to the host.
    for recorder in recorders_of(tx, caller.workspace.id):
        dependents[recorder.name].all.add(VIDEO_PROJECT)
    return dependents


def _connections_in(definition: str) -> set[str]:
    try:
        return Workflow.from_data(loads(definition)).connection_names
    except TickworkError:
        # It has a kind of step that only other nodes have installed. Any text in it may be a connection's name.
        return set(re.findall(r'"([\w.-]+)"', definition))


def _check_url(url: str) -> None:
    if len(url) > MAX_URL_CHARACTERS:
        raise InvalidInputError(f"the url is longer than {MAX_URL_CHARACTERS:,} characters", "url")
    try:
        parts = urlsplit(url)
        valid = parts.scheme and parts.hostname and parts.port != 0 and url.isprintable() and " " not in url
    except ValueError:
        valid = False
    if not valid:
        raise InvalidInputError("the url needs a scheme and a host, such as https://api.example.com", "url")
    if "@" in parts.netloc or parts.query or parts.fragment:
        message = "the url is shown to every member, so it takes no user, password or query: give them as the secret"
        raise InvalidInputError(message, "url")


def _is_private(url: str) -> bool:
    with suppress(ValueError):
        return is_internal_host(urlsplit(url).hostname or "")
    return False

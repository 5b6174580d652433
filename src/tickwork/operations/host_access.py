"""Who may author what reaches into the host.

This refuses what a definition shows. Where a name leads, or a redirect, is for the address guard to see at run time.
"""

import json
import socket
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from tickwork.definitions.triggers import AppTrigger
from tickwork.definitions.workflow import Workflow
from tickwork.model.errors import ForbiddenError
from tickwork.model.workflows import StoredVersion, StoredWorkflow
from tickwork.network.guard import is_public
from tickwork.operations.caller import Caller
from tickwork.sources.base import Source
from tickwork.steps.base import Step
from tickwork.store.transaction import Transaction
from tickwork.store.workflows import named_versions

_WHO_MAY = "only an administrator of the installation may {}, unless one allows host access for this workspace"


class HostAccessError(ForbiddenError):
    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field
        self.line: int | None = None


def check_host_access(caller: Caller, workflow: Workflow | None, old: StoredWorkflow | None) -> None:
    """May the caller put `workflow` in the place of `old`? Without a workflow, delete it?"""
    if caller.may_reach_host:
        return
    if old is not None and old.retired_at is None:
        for field, how in _reaches(_definition(old.version)):
            raise HostAccessError(f'{field} of the workflow "{old.name}" {how}, so {_WHO_MAY.format("change it")}')
    for field, how in _reaches(workflow) if workflow else ():
        raise HostAccessError(f"{field} {how}, so {_WHO_MAY.format('write it')}", field)


def check_resumable(tx: Transaction, caller: Caller, workflow: StoredWorkflow, version_id: int) -> None:
    """An earlier, trusted version must not be given a connection that editors have been free to change since."""
    current = workflow.version
    if caller.may_reach_host or version_id == current.id:
        return
    [(_, _, earlier)] = named_versions(tx, [version_id])
    guarded = _definition(current).connection_names if current.trusted else set()
    if earlier.trusted and (loose := _definition(earlier).connection_names - guarded):
        raise HostAccessError(
            f'the run began on version {earlier.number}, which may reach into the host through "{min(loose)}", '
            f"so {_WHO_MAY.format('resume it')}; a fresh retry uses today's definition"
        )


def is_internal_host(host: str) -> bool:
    """Whether this is localhost, or an address that is not public, in any spelling. It looks nothing up."""
    host = unicodedata.normalize("NFKC", host).replace("。", ".").lower().rstrip(".")
    if host == "localhost" or host.endswith(".localhost"):
        return True
    with suppress(ValueError):
        return not is_public(ip_address(host))
    # Resolvers also read 127.1, 0x7f.0.0.1 and 2130706433 as addresses.
    with suppress(OSError, ValueError):
        return not is_public(ip_address(socket.inet_aton(host)))
    return False


def _definition(version: StoredVersion) -> Workflow:
    return Workflow.from_data(json.loads(version.definition))


def _reaches(workflow: Workflow) -> Iterator[tuple[str, str]]:
    """The field of each step or trigger that reaches into the host, and how it does."""
    parts: list[tuple[str, Step | Source]] = [(f"steps[{index}]", step) for index, step in enumerate(workflow.steps)]
    parts += [
        (f"triggers[{index}]", trigger.source)
        for index, trigger in enumerate(workflow.triggers)
        if isinstance(trigger, AppTrigger)
    ]
    for place, part in parts:
        field = f"{place}.{part.kind}"
        if part.reaches_host:
            yield field, "runs code or touches files on the host"
        for host in (urlsplit(url).hostname for url in part.addresses):
            if host and is_internal_host(host):
                yield field, f"reaches {host}, which is a loopback, private or link-local address"

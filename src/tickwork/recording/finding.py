"""What the operations on recorders, plans and channels share: lookups by name, and the frame of every change."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from tickwork.model.errors import NotFoundError
from tickwork.model.roles import Role
from tickwork.model.spelling import suggestion
from tickwork.model.values import storable
from tickwork.operations.caller import Caller
from tickwork.recording.wanting import wake_or_rest
from tickwork.store.gates import lock_gates
from tickwork.store.recording import StoredPlan, StoredRecorder, lock_recording, plans_of, recorders_of
from tickwork.store.transaction import Transaction

T = TypeVar("T")


def change(caller: Caller, role: Role, work: Callable[[Transaction], T]) -> T:
    caller.require(role)

    def framed(tx: Transaction) -> T:
        lock_gates(tx)
        lock_recording(tx, caller.workspace.id)
        result = work(tx)
        wake_or_rest(tx, caller.workspace.id)
        return result

    return caller.database.transact(framed)


def plans_by_name(tx: Transaction, caller: Caller) -> dict[str, StoredPlan]:
    return {plan.name: plan for plan in plans_of(tx, caller.workspace.id)}


def recorders_by_name(tx: Transaction, caller: Caller) -> dict[str, StoredRecorder]:
    return {recorder.name: recorder for recorder in recorders_of(tx, caller.workspace.id)}


def find_plan(tx: Transaction, caller: Caller, name: str) -> StoredPlan:
    return pick("recording plan", name, plans_by_name(tx, caller))


def find_recorder(tx: Transaction, caller: Caller, name: str) -> StoredRecorder:
    return pick("recorder", name, recorders_by_name(tx, caller))


def pick(what: str, name: str, known: Mapping[str, T]) -> T:
    if name not in known:
        shown = storable(name[:100])
        raise NotFoundError(f'there is no {what} "{shown}"{suggestion(shown, known)}')
    return known[name]

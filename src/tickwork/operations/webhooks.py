"""Webhooks: their secret addresses, and receiving a delivery. One that is acknowledged is on disk."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Literal

from tickwork.engine.options import Watcher
from tickwork.engine.polling.deliveries import webhook_definition
from tickwork.engine.polling.intake import judge_item, take_in
from tickwork.model.errors import (
    ConflictError,
    InvalidInputError,
    NotFoundError,
    SetupError,
    StoreUnavailableError,
    TickworkError,
)
from tickwork.model.roles import Role
from tickwork.model.runs import Cause
from tickwork.operations.accounts.credentials import digest, new_secret
from tickwork.operations.caller import Caller
from tickwork.operations.finding import find_trigger, find_workflow
from tickwork.operations.installation import Installation
from tickwork.operations.views import View
from tickwork.schedules.days import DAY_MS
from tickwork.store import webhooks as store
from tickwork.store.addresses import read_base_url
from tickwork.store.arrivals import Arrival
from tickwork.store.gates import lock_gates
from tickwork.store.seen_keys import remember
from tickwork.store.transaction import Transaction

HOOKS_PATH = "/hooks"
MAX_HELD = 10_000
# Refusals are noted at most this often, so that a flood of them is no flood of writes.
REFUSAL_NOTED_EVERY_MS = 10_000


class WebhookAddress(View):
    url: str


class Receipt(View):
    status: Literal["queued", "duplicate", "skipped", "held"]
    """`skipped` by the trigger's filter; `held` until the workflow is resumed."""
    run: int | None = None


def webhook_address(caller: Caller, workflow: str, trigger: str, *, rotate: bool = False) -> WebhookAddress:
    """With `rotate` a new one, and the old one stops working at once."""
    caller.require(Role.EDITOR)
    installation = caller.installation

    def work(tx: Transaction) -> str:
        lock_gates(tx)
        stored = find_workflow(tx, caller, workflow)
        found = find_trigger(tx, stored, trigger)
        if found.kind != "webhook":
            raise InvalidInputError(f'the trigger "{found.name}" is not a webhook, so it has no address', "trigger")
        hook = next(each for each in store.webhooks_of(tx, [stored.id]) if each.trigger_id == found.id)
        place = ("webhook", found.id)
        if hook.sealed and not rotate:
            secret = installation.vault.open(hook.sealed, place)
        else:
            secret = new_secret()
            store.set_secret(tx, found.id, digest(secret), installation.vault.seal(tx, secret, place))
            caller.audit(tx, "webhook.rotate" if hook.sealed else "webhook.issue", stored.name, found.name)
        return f"{read_base_url(tx, installation.settings.url)}{HOOKS_PATH}/{secret}"

    return WebhookAddress(url=caller.database.transact(work))


def check_address(installation: Installation, secret: str) -> None:
    """Before a body is read for it."""
    with installation.database.read() as tx:
        _find(tx, secret)


def receive_delivery(
    installation: Installation,
    secret: str,
    headers: Mapping[str, str],
    query: Mapping[str, str],
    body: bytes,
    watchers: Sequence[Watcher] = (),
) -> Receipt:
    """The secret stands in the place of a caller."""
    database = installation.database
    with database.read() as tx:
        hook = _find(tx, secret)
        workflow, trigger = webhook_definition(tx, hook)
    connections = installation.vault.connections_of(hook.workspace_id)
    try:
        with _noting_refusals(installation, hook):
            item = trigger.webhook.receive(headers, query, body, connections, tx.now)
    except (NotFoundError, SetupError):
        # What is wrong with the connection is for the workflow's people, not for the sender.
        raise SetupError("the signature cannot be checked just now") from None
    arrival = judge_item(workflow, trigger, item)
    with _noting_refusals(installation, hook):
        return database.transact(lambda tx: _accept(tx, secret, item.key, arrival, watchers), careful=True, brief=True)


def _accept(tx: Transaction, secret: str, key: str, arrival: Arrival, watchers: Sequence[Watcher]) -> Receipt:
    lock_gates(tx)
    hook = _find(tx, secret)
    if not hook.enabled:
        raise ConflictError("the workflow is disabled")
    if not remember(tx, hook.trigger_id, [key], tx.now // DAY_MS):
        return Receipt(status="duplicate")
    store.record_delivery(tx, hook.trigger_id)
    # Also behind those that are still held, to keep their order.
    if arrival.event is not None and (hook.held or not hook.is_running):
        if hook.held >= MAX_HELD:
            raise SetupError(f"the workflow is paused, and {MAX_HELD:,} deliveries are held already")
        store.hold_delivery(tx, hook.trigger_id, arrival.event)
        return Receipt(status="held")
    if arrival.cause == Cause.UNREADABLE:
        store.record_refusal(tx, hook.trigger_id, f"a delivery was skipped: {arrival.reason}")
    run_ids = take_in(tx, hook.trigger_id, [arrival], watchers)
    return Receipt(status="queued", run=run_ids[0]) if run_ids else Receipt(status="skipped")


@contextmanager
def _noting_refusals(installation: Installation, hook: store.StoredWebhook) -> Iterator[None]:
    database = installation.database
    try:
        yield
    except TickworkError as error:
        is_due = abs(database.clock.now() - (hook.last_error_at or 0)) >= REFUSAL_NOTED_EVERY_MS
        if is_due and not isinstance(error, StoreUnavailableError):
            note = f"a delivery was refused: {error}"
            database.transact(lambda tx: store.record_refusal(tx, hook.trigger_id, note))
        raise


def _find(tx: Transaction, secret: str) -> store.StoredWebhook:
    if (hook := store.webhook_by_digest(tx, digest(secret))) is None:
        raise NotFoundError("there is no webhook at this address")
    return hook

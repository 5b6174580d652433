"""Deliveries that were held through a pause become runs once it ends, in the order in which they came."""

import json
from collections.abc import Sequence
from functools import lru_cache

from tickwork.definitions.triggers import WebhookTrigger
from tickwork.definitions.workflow import Workflow
from tickwork.engine.options import Watcher
from tickwork.engine.polling.intake import judge_event, take_in
from tickwork.model.errors import TickworkError
from tickwork.model.runs import Cause
from tickwork.store.arrivals import Arrival
from tickwork.store.gates import lock_gates
from tickwork.store.transaction import Transaction
from tickwork.store.webhooks import StoredWebhook, releasable_webhooks, take_held
from tickwork.store.workflows import named_versions

RELEASED_AT_ONCE = 100


def webhook_definition(tx: Transaction, hook: StoredWebhook) -> tuple[Workflow, WebhookTrigger]:
    [(_, _, version)] = named_versions(tx, [hook.version_id])
    workflow = _parse(version.definition)
    trigger = workflow.named_triggers[hook.name]
    assert isinstance(trigger, WebhookTrigger)
    return workflow, trigger


@lru_cache(maxsize=256)
def _parse(definition: str) -> Workflow:
    return Workflow.from_data(json.loads(definition))


def release_held(tx: Transaction, watchers: Sequence[Watcher]) -> None:
    lock_gates(tx)
    for hook in releasable_webhooks(tx):
        events = take_held(tx, hook.trigger_id, RELEASED_AT_ONCE)
        take_in(tx, hook.trigger_id, _judge(tx, hook, events), watchers)


def _judge(tx: Transaction, hook: StoredWebhook, events: Sequence[str]) -> list[Arrival]:
    if hook.is_gone:
        return [Arrival(event, Cause.EDIT, "the webhook was removed while this delivery was held") for event in events]
    try:
        workflow, trigger = webhook_definition(tx, hook)
    except TickworkError as error:
        return [Arrival(event, Cause.UNREADABLE, f"the workflow cannot be read here: {error}") for event in events]
    return [judge_event(workflow, trigger, event) for event in events]

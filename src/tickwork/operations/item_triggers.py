"""When workflows are saved: which app triggers keep their positions, and which webhooks their addresses."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence

from tickwork.definitions.triggers import AppTrigger, WebhookTrigger
from tickwork.definitions.workflow import Workflow
from tickwork.engine.polling.fetching import is_watchable
from tickwork.model.workflows import StoredWorkflow
from tickwork.schedules.days import DAY_MS
from tickwork.schedules.zones import machine_zone_name
from tickwork.store.arrivals import close_stretches
from tickwork.store.polls import Start, StoredPoll, move_poll, polls_of, remove_polls, revoke_leases, start_polls
from tickwork.store.transaction import Transaction
from tickwork.store.triggers import triggers_by_name
from tickwork.store.webhooks import open_webhooks, webhooks_of

# A file that is moved away and back, as in a deployment, must lose nothing. One that returns much later is new.
REMEMBERED_MS = DAY_MS

_Key = tuple[int, str]
"""A workflow's id and a trigger's name."""


class ItemTriggers:
    """Made before the edited workflows are saved, since saving forgets when their triggers were retired."""

    def __init__(self, tx: Transaction, workspace_id: int, edited: Sequence[StoredWorkflow]) -> None:
        self._tx = tx
        self._workspace_id = workspace_id
        ids = [workflow.id for workflow in edited]
        self._polls = {(each.workflow_id, each.name): each for each in polls_of(tx, ids)} if ids else {}
        self._hooks = {(each.workflow_id, each.name): each for each in webhooks_of(tx, ids)} if ids else {}
        self._disabled = {workflow.id for workflow in edited if not workflow.enabled}

    def follow(self, saved: Mapping[int, Workflow]) -> None:
        tx = self._tx
        declared = {
            (workflow_id, trigger.name): trigger
            for workflow_id, workflow in saved.items()
            for trigger in workflow.triggers
        }
        polled = {key: each for key, each in declared.items() if isinstance(each, AppTrigger)}
        hooked = [key for key, each in declared.items() if isinstance(each, WebhookTrigger)]
        ids = {key: each.id for key, each in triggers_by_name(tx, [*polled, *hooked]).items()}
        for key, old in self._renamed(polled, saved).items():
            move_poll(tx, old.trigger_id, ids[key])
            self._polls[key] = self._polls.pop((old.workflow_id, old.name))
        remove_polls(tx, [old.trigger_id for key, old in self._polls.items() if key in declared and key not in polled])
        starts = {ids[key]: self._start(ids[key], trigger, self._polls.get(key)) for key, trigger in polled.items()}
        start_polls(tx, [start for start in starts.values() if start])
        revoke_leases(tx, [trigger_id for trigger_id, start in starts.items() if not start])
        open_webhooks(tx, [ids[key] for key in hooked if not self._keeps_address(key)])
        close_stretches(tx, [ids[key] for key in ids if key in self._polls or key in self._hooks])

    def _renamed(self, polled: Mapping[_Key, AppTrigger], saved: Mapping[int, Workflow]) -> dict[_Key, StoredPoll]:
        """Of one origin and start, the one trigger that came takes the place of the one that went."""
        went: defaultdict[tuple[int, str, str], list[StoredPoll]] = defaultdict(list)
        came: defaultdict[tuple[int, str, str], list[_Key]] = defaultdict(list)
        for key, old in self._polls.items():
            if old.retired_at is None and old.workflow_id in saved and key not in polled:
                went[old.workflow_id, old.origin, old.start_from].append(old)
        for key, trigger in polled.items() if went else ():
            own = self._polls.get(key)
            if own is None or not self._is_remembered(own.retired_at):
                came[key[0], self._origin(trigger), trigger.start_from].append(key)
        return {keys[0]: went[source][0] for source, keys in came.items() if len(keys) == len(went[source]) == 1}

    def _start(self, trigger_id: int, trigger: AppTrigger, old: StoredPoll | None) -> Start | None:
        """None if it goes on from where it is."""
        now, origin = self._tx.now, self._origin(trigger)
        since = trigger.since(now, machine_zone_name())
        if old is not None and self._is_remembered(old.retired_at):
            same_start, has_begun = old.start_from == trigger.start_from, old.last_good_at is not None
            if old.origin == origin and (has_begun or (same_start and old.workflow_id not in self._disabled)):
                return None
            if has_begun and same_start:
                since = max(since or now, now)
        return Start(trigger_id, origin, is_watchable(trigger.source), trigger.start_from, since)

    def _keeps_address(self, key: _Key) -> bool:
        old = self._hooks.get(key)
        return old is not None and (
            not old.is_gone or (old.retired_at is not None and self._is_remembered(old.retired_at))
        )

    def _is_remembered(self, retired_at: int | None) -> bool:
        return retired_at is None or self._tx.now - retired_at < REMEMBERED_MS

    def _origin(self, trigger: AppTrigger) -> str:
        text = json.dumps([self._workspace_id, trigger.kind, trigger.source.origin], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()

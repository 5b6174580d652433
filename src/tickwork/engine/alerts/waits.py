"""Judges watched runs: delayed for want of a slot or a worker, blocked by their own schedule, or neither."""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

from tickwork.engine.alerts.audience import Audience
from tickwork.engine.alerts.raising import Change
from tickwork.engine.alerts.watcher import GRACE_MS
from tickwork.engine.attempt import zone_of
from tickwork.engine.programs import Programs
from tickwork.engine.waiting import Explainer, Wait, explain_waits
from tickwork.model.lanes import labels_of
from tickwork.model.runs import RunState, Stage
from tickwork.store.alert_records import AlertKind, Facts, IncidentKey
from tickwork.store.alert_watches import Watch, count_watches, open_gaps, slot_holders
from tickwork.store.history import StoredRun, overlap_holder, runs_by_id
from tickwork.store.transaction import Transaction

BLOCKED_MS = 5 * 60_000
# An interval is expected to skip a tick now and then.
MIN_SKIPPED_TICKS = 2
SKIPPED_RECHECK_MS = 60_000
# Runs behind a gate are looked at less often as they grow in number, so the work in a second has a bound.
PARKED_RECHECK_MS = 2000
PARKED_MS_PER_WATCH = 10
MAX_NAMED_HOLDERS = 10


class Verdict(NamedTuple):
    """With neither field set, there is nothing to report and the watch ends."""

    change: Change | None = None
    again_at: int | None = None


class Judge:
    """For one batch of watches, in one transaction."""

    def __init__(self, tx: Transaction, watches: Sequence[Watch], programs: Programs) -> None:
        self._tx = tx
        self._runs = runs_by_id(tx, {watch.run_id for watch in watches})
        self._audience = cache(lambda version_id: Audience(programs.load(tx, [version_id])[version_id].data))
        self._holders = cache(lambda node_ids: slot_holders(tx, node_ids))

    def judge(self, watch: Watch) -> Verdict:
        if (run := self._runs.get(watch.run_id)) is None:
            return Verdict()
        return self._delay(run) if watch.kind == AlertKind.DELAY else self._block(run)

    def _delay(self, run: StoredRun) -> Verdict:
        if run.state != RunState.WAITING or run.attempt > 0:
            return Verdict()
        if not (addresses := self._audience(run.version_id).delay_addresses.get(run.trigger or "")):
            return Verdict()
        now = self._tx.now
        if run.stage != Stage.READY:
            return Verdict(again_at=now + self._parked_recheck)
        if (late_at := max(run.ready_at or 0, run.created_at) + GRACE_MS) > now:
            return Verdict(again_at=late_at)
        workers, place = self._explainer.workers_for(run), self._waits[run.id].place
        slots, holders = sum(node.slots for node in workers), self._holders(tuple(node.id for node in workers))
        busy = sum(count for _, _, count in holders)
        if place is not None and place <= slots - busy:
            # Its slot is free, and the worker is about to claim it.
            return Verdict(again_at=now + GRACE_MS)
        # Another workspace's workflows are counted, never named.
        own = [(name, count) for workspace_id, name, count in holders if workspace_id == run.workspace_id]
        shown: list[tuple[str | None, int]] = [*own[:MAX_NAMED_HOLDERS]]
        if others := busy - sum(count for _, count in shown):
            shown.append((None, others))
        facts = self._facts(run)._replace(
            place=place, slots=slots, holders=tuple(shown), labels=tuple(labels_of(run.lane))
        )
        return Verdict(Change(IncidentKey(run.workflow_id, AlertKind.DELAY, ",".join(sorted(addresses))), facts))

    def _block(self, run: StoredRun) -> Verdict:
        skipped_by = self._open_gaps.get(run.id)
        if run.trigger_id is None or (skipped_by is None and run.stage != Stage.BEHIND_OVERLAP):
            return Verdict()
        # Whoever names the event wants to hear of every block.
        if "blocked" not in self._audience(run.version_id).events:
            if (alarm_at := run.created_at + BLOCKED_MS) > self._tx.now:
                return Verdict(again_at=alarm_at)
            if skipped_by == "every" and run.size < MIN_SKIPPED_TICKS:
                return Verdict(again_at=self._tx.now + SKIPPED_RECHECK_MS)
        facts = self._facts(run)._replace(state=run.state, blocking_run_id=overlap_holder(self._tx, run.trigger_id))
        return Verdict(Change(IncidentKey(run.workflow_id, AlertKind.BLOCKED), facts))

    def _facts(self, run: StoredRun) -> Facts:
        return Facts(self._tx.now, zone_of(run.timing), run.id, run.trigger, run.due_at)

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self._tx)

    @cached_property
    def _waits(self) -> dict[int, Wait]:
        return explain_waits(self._tx, [run for run in self._runs.values() if run.stage == Stage.READY])

    @cached_property
    def _open_gaps(self) -> dict[int, str]:
        return open_gaps(self._tx, {run.trigger_id for run in self._runs.values() if run.trigger_id is not None})

    @cached_property
    def _parked_recheck(self) -> int:
        return max(PARKED_RECHECK_MS, count_watches(self._tx) * PARKED_MS_PER_WATCH)

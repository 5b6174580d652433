"""Tells the host program's log of attempts that failed. Those that succeed can be thousands a second."""

import logging
from collections.abc import Sequence
from functools import partial

from tickwork.engine.options import Ended, Watcher
from tickwork.model.runs import FAILURES
from tickwork.store.transaction import Transaction

log = logging.getLogger("tickwork")


class FailureLog(Watcher):
    def attempts_ended(self, tx: Transaction, ended: Sequence[Ended]) -> None:
        if failed := [each for each in ended if each.outcome.state in FAILURES]:
            tx.after_commit(partial(_tell, failed))


def _tell(failed: Sequence[Ended]) -> None:
    for outcome, program in failed:
        level, sequel = (logging.ERROR, "") if outcome.retry_at is None else (logging.WARNING, " (to be retried)")
        log.log(level, "%s #%d %s%s: %s", program.name, outcome.claim.run_id, outcome.state, sequel, outcome.reason)

"""The first polls of triggers that have just been saved, made by whoever saved them.

Where items carry no time, the first poll is what divides old from new, so it cannot wait for a node to come up.
"""

import threading
import time
from collections.abc import Iterable
from functools import partial

from tickwork.engine.options import NodeOptions
from tickwork.engine.polling.fetching import app_trigger_of
from tickwork.engine.polling.poll import Poll
from tickwork.engine.polling.sessions import Sessions
from tickwork.engine.programs import Programs
from tickwork.model.errors import StoreUnavailableError
from tickwork.sources.base import SourceError
from tickwork.store import polls
from tickwork.store.database import Database

# Less than a lease, so none needs renewing.
WAIT_SECONDS = 5.0
AT_ONCE = 16
_CHECK_SECONDS = 0.02


class FirstPolls:
    def __init__(self, database: Database, options: NodeOptions, workspace_id: int, saved_since: int) -> None:
        self._database = database
        self._options = options
        self._unbegun = partial(polls.unbegun_polls, workspace_id=workspace_id, since=saved_since)
        self._flights: dict[int, tuple[threading.Thread, Poll]] = {}
        self._errors: dict[int, str] = {}

    def make(self) -> dict[str, str]:
        """Returns why, for each `workflow/trigger` that is left to the nodes."""
        with self._database.read() as tx:
            unbegun = self._unbegun(tx)
            programs = Programs().load(tx, {version_id for _, version_id, _ in unbegun}) if unbegun else {}
        wanted = {
            trigger_id: (programs[version_id], name)
            for trigger_id, version_id, name in unbegun
            if app_trigger_of(programs[version_id], name).source.may_lack_times
        }
        deadline = time.monotonic() + WAIT_SECONDS
        while wanted.keys() - self._errors.keys() and time.monotonic() < deadline:
            self._start(wanted)
            time.sleep(_CHECK_SECONDS)
            with self._database.read() as tx:
                wanted = {each: wanted[each] for each, _, _ in self._unbegun(tx) if each in wanted}
        if leases := [poll.lease for trigger_id, (_, poll) in self._flights.items() if trigger_id in wanted]:
            self._database.transact(partial(polls.release_leases, leases=leases))
        late = f"no answer within {WAIT_SECONDS:.0f} seconds"
        return {f"{program.name}/{name}": self._errors.get(each, late) for each, (program, name) in wanted.items()}

    def _start(self, trigger_ids: Iterable[int]) -> None:
        """A poll that a node has taken already is only waited for."""
        room = AT_ONCE - sum(thread.is_alive() for thread, _ in self._flights.values())
        untried = [each for each in trigger_ids if each not in self._flights][:room]
        if not untried:
            return
        for lease in self._database.transact(lambda tx: [polls.lease_if_due(tx, each) for each in untried]):
            if lease is None:
                continue
            with self._database.read() as tx:
                program = Programs().load(tx, [lease.version_id])[lease.version_id]
            poll = Poll(self._database, self._options, lease, program)
            thread = threading.Thread(target=self._fly, args=(poll,), name="tickwork-poll", daemon=True)
            self._flights[lease.trigger_id] = thread, poll
            thread.start()

    def _fly(self, poll: Poll) -> None:
        try:
            poll.attempt(Sessions(), defines_start=True)
        except (SourceError, StoreUnavailableError) as error:
            # This machine may not reach what the nodes do, so only the source's own wish to be left alone counts.
            if isinstance(error, SourceError) and error.retry_after:
                poll.fail(error)
            self._errors[poll.lease.trigger_id] = str(error)

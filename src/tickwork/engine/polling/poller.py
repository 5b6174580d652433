"""Leases the polls that are due and gives each a thread, so that a slow source delays nothing else."""

import logging
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from tickwork.engine.options import NodeOptions, Service
from tickwork.engine.polling.deliveries import release_held
from tickwork.engine.polling.poll import Poll
from tickwork.engine.polling.sessions import Sessions
from tickwork.engine.programs import Programs
from tickwork.model.errors import StoreUnavailableError
from tickwork.sources.base import SourceError
from tickwork.store import polls
from tickwork.store.database import Database
from tickwork.store.polls import Lease
from tickwork.store.transaction import Transaction
from tickwork.store.webhooks import read_intake_agenda

IDLE_SECONDS = 1.0
BUSY_SECONDS = 0.02
# Only young polls count against the limit: one that has taken longer is waiting, and uses no processor.
YOUNG_POLLS = 16
YOUNG_SECONDS = 0.2
MAX_POLLS = 1000
RENEWAL_SECONDS = polls.LEASE_MS / 1000 / 3
# The net under the sources' own timeouts.
GIVE_UP_SECONDS = 900.0

log = logging.getLogger("tickwork")


@dataclass(slots=True)
class _Flight:
    poll: Poll
    began: float


class Poller(Service):
    def __init__(self, database: Database, options: NodeOptions) -> None:
        self._database = database
        self._options = options
        self._programs = Programs()
        self._sessions = Sessions()
        self._stepping = threading.Lock()
        self._flights: dict[threading.Thread, _Flight] = {}
        self._renewed = 0.0
        self._closed = False

    def step(self) -> float:
        """Any thread may call this, to start at once what it has just made due."""
        with self._stepping:
            if self._closed:
                return IDLE_SECONDS
            self._tend_flights()
            with self._database.read() as tx:
                poll_at, has_held = read_intake_agenda(tx)
            if has_held:
                self._database.transact(partial(release_held, watchers=self._options.watchers), careful=True)
            if poll_at is not None and poll_at <= tx.now:
                self._start_due()
                return BUSY_SECONDS
            longest = BUSY_SECONDS if has_held else YOUNG_SECONDS if self._flights else IDLE_SECONDS
            return longest if poll_at is None else min(longest, (poll_at - tx.now) / 1000)

    def settle(self) -> None:
        """Step until nothing is due at the present time, and every poll has ended."""
        while True:
            self.step()
            for thread in list(self._flights):
                thread.join()
            with self._database.read() as tx:
                poll_at, has_held = read_intake_agenda(tx)
            if not has_held and (poll_at is None or poll_at > tx.now):
                return

    def close(self) -> None:
        with self._stepping:
            self._closed = True
            if leases := self._leases():
                with suppress(StoreUnavailableError):
                    self._database.transact(partial(polls.release_leases, leases=leases))

    def _leases(self) -> list[Lease]:
        return [flight.poll.lease for flight in self._flights.values()]

    def _tend_flights(self) -> None:
        now = self._database.clock.monotonic()
        for thread, flight in list(self._flights.items()):
            if not thread.is_alive():
                del self._flights[thread]
            elif now - flight.began >= GIVE_UP_SECONDS:
                flight.poll.fail(SourceError(f"no answer for {GIVE_UP_SECONDS / 60:.0f} minutes"))
                del self._flights[thread]
        if not self._flights:
            self._renewed = now
        elif now - self._renewed >= RENEWAL_SECONDS:
            self._database.transact(partial(polls.renew_leases, leases=self._leases()))
            self._renewed = now

    def _start_due(self) -> None:
        clock = self._database.clock
        young = sum(clock.monotonic() - flight.began < YOUNG_SECONDS for flight in self._flights.values())
        if (room := min(YOUNG_POLLS - young, MAX_POLLS - len(self._flights))) <= 0:
            return
        for poll in self._database.transact(lambda tx: [self._poll(tx, each) for each in polls.lease_due(tx, room)]):
            flight = _Flight(poll, clock.monotonic())
            thread = threading.Thread(target=self._fly, args=(flight,), name="tickwork-poll", daemon=True)
            thread.start()
            self._flights[thread] = flight

    def _poll(self, tx: Transaction, lease: Lease) -> Poll:
        program = self._programs.load(tx, [lease.version_id])[lease.version_id]
        return Poll(self._database, self._options, lease, program)

    def _fly(self, flight: _Flight) -> None:
        def following(tx: Transaction) -> Poll | None:
            lease = polls.lease_if_due(tx, flight.poll.lease.trigger_id)
            return self._poll(tx, lease) if lease else None

        try:
            while flight.poll.run(self._sessions) and not self._closed:
                if (poll := self._database.transact(following)) is None:
                    return
                flight.poll, flight.began = poll, self._database.clock.monotonic()
        except StoreUnavailableError:
            # The node reports outages. The lease runs out, and the poll is taken again.
            return
        except Exception:
            log.exception("a poll could not be recorded")

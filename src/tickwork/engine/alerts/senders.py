"""Sends deliveries, each channel from its own thread. None is marked sent before the other side has taken it."""

import asyncio
import hashlib
import logging
from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

from tickwork.engine.alerts.wording import Message, bundle, word_alert
from tickwork.engine.options import Service
from tickwork.model.connection import Connections
from tickwork.model.errors import InvalidInputError, StoreUnavailableError, TickworkError
from tickwork.model.settings import Settings
from tickwork.model.values import shorten
from tickwork.network.chat import send_chat, without_mentions
from tickwork.network.errors import AddressRefusedError, NetworkError
from tickwork.network.mail import MAIL_IS_OFF, Mail, MailRefusedError, MailServer, parse_mailboxes, send_mail
from tickwork.schedules.days import DAY_MS
from tickwork.store import alert_deliveries as deliveries
from tickwork.store.accounts import languages_of
from tickwork.store.addresses import read_base_url
from tickwork.store.alert_records import Channel, Delivery, StoredAlert
from tickwork.store.alerts import alerts_by_id
from tickwork.store.database import Database
from tickwork.store.nodes import live_nodes
from tickwork.store.transaction import Transaction
from tickwork.store.workflows import workflows_by_name

# Sending is cut off well before its lease ends.
SEND_SECONDS = 90.0
LEASE_MS = 120_000
FIRST_RETRY_MS = 2000
LONGEST_OUTAGE_RETRY_MS = 60_000
LONGEST_RETRY_MS = 15 * 60_000
GIVE_UP_MS = 3 * DAY_MS
STALE_MS = DAY_MS
STALE = "no scheduler was up to send it within a day"
# How long a node without mail leaves an alert to other nodes, which may have it.
LEFT_TO_OTHERS_MS = 10 * 60_000
MAX_CHAT_CHARACTERS = 1800

log = logging.getLogger("tickwork")


class Setback(NamedTuple):
    error: str
    for_good: bool = False
    is_outage: bool = False
    """Nothing on this channel would get through."""


class Sender(Service):
    channel: ClassVar[Channel]
    poll_seconds: ClassVar[float]

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings
        self._last_error: str | None = None
        self._last_outage_at = 0

    def step(self) -> float:
        with self._database.read() as tx:
            if not deliveries.has_due_deliveries(tx, self.channel):
                return self.poll_seconds
        return self._send_next()

    def _send_next(self) -> float:
        if not (leased := self._database.transact(self._lease)):
            return self.poll_seconds
        with self._database.read() as tx:
            alerts = alerts_by_id(tx, [each.alert_id for each in leased])
            base, language = read_base_url(tx, self._settings.url), self._language(tx, leased[0].recipient)
        try:
            message = bundle([word_alert(alert, language, base) for alert in alerts], language)
            setback = self._send(leased[0], alerts, message)
        except StoreUnavailableError:
            raise
        except Exception as error:
            log.exception("alert %d could not be sent", alerts[0].id)
            setback = Setback(f"it could not be sent ({type(error).__name__})")
        if setback is None:
            self._database.transact(lambda tx: deliveries.mark_sent(tx, leased))
            self._last_error = None
            return 0.0
        if setback.error != self._last_error:
            log.warning("an alert for %s was not sent: %s", leased[0].recipient, setback.error)
        self._last_error = setback.error
        wait = self._database.transact(lambda tx: self._set_back(tx, leased, alerts[-1], setback))
        return wait / 1000 if setback.is_outage else 0.0

    def _lease(self, tx: Transaction) -> list[Delivery]:
        deliveries.abandon_untried(tx, self.channel, tx.now - STALE_MS, STALE)
        return deliveries.lease_deliveries(tx, self.channel, tx.now + LEASE_MS)

    def _set_back(self, tx: Transaction, leased: Sequence[Delivery], alert: StoredAlert, setback: Setback) -> int:
        first = leased[0]
        longest = LONGEST_OUTAGE_RETRY_MS if setback.is_outage else LONGEST_RETRY_MS
        wait = min(FIRST_RETRY_MS << min(first.tries - 1, 20), longest)
        if setback.is_outage:
            self._last_outage_at = tx.now
        if setback.for_good or tx.now - max(alert.created_at, self._last_outage_at) > GIVE_UP_MS:
            deliveries.mark_tried(tx, leased, setback.error, None)
        else:
            deliveries.mark_tried(tx, leased, setback.error, tx.now + wait)
            recipient = None if setback.is_outage else (alert.workspace_id, first.recipient)
            deliveries.postpone_due(tx, self.channel, setback.error, tx.now + wait, recipient)
        return wait

    def _language(self, tx: Transaction, recipient: str) -> str:
        return self._settings.language

    def _send(self, delivery: Delivery, alerts: Sequence[StoredAlert], message: Message) -> Setback | None:
        raise NotImplementedError


class MailSender(Sender):
    channel = Channel.MAIL
    poll_seconds = 1.0

    def __init__(self, database: Database, settings: Settings, server: MailServer | None) -> None:
        super().__init__(database, settings)
        self._server = server
        self._has_warned = False

    def _send_next(self) -> float:
        if self._server is not None:
            return super()._send_next()
        if not self._has_warned:
            log.warning("an alert was recorded but not mailed, since %s", MAIL_IS_OFF)
        self._has_warned = True
        self._database.transact(self._abandon)
        return 5 * self.poll_seconds

    def _abandon(self, tx: Transaction) -> None:
        is_alone = sum(node.fires_schedules for node in live_nodes(tx)) <= 1
        deliveries.abandon_untried(tx, self.channel, tx.now - (0 if is_alone else LEFT_TO_OTHERS_MS), "mail is off")

    def _language(self, tx: Transaction, recipient: str) -> str:
        return language_of(tx, recipient, self._settings)

    def _send(self, delivery: Delivery, alerts: Sequence[StoredAlert], message: Message) -> Setback | None:
        assert self._server is not None
        identity = repr([delivery.id, *((alert.id, alert.created_at) for alert in alerts)])
        try:
            mail_message(self._server, delivery.recipient, message, hashlib.sha256(identity.encode()).hexdigest()[:32])
        except InvalidInputError as error:
            return Setback(str(error), for_good=True)
        except MailRefusedError as error:
            return Setback(str(error), for_good=error.for_good)
        except NetworkError as error:
            return Setback(str(error), is_outage=True)
        return None


class ChatSender(Sender):
    channel = Channel.CHAT
    poll_seconds = 2.0

    def __init__(self, database: Database, settings: Settings, connections_of: Callable[[int], Connections]) -> None:
        super().__init__(database, settings)
        self._connections_of = connections_of

    def _send(self, delivery: Delivery, alerts: Sequence[StoredAlert], message: Message) -> Setback | None:
        # The tail is kept, for the link.
        title, body = without_mentions(message.subject), without_mentions(shorten(message.body, MAX_CHAT_CHARACTERS))
        trusted = delivery.trusted and self._are_still_trusted(alerts)
        try:
            connection = self._connections_of(alerts[0].workspace_id).get(delivery.recipient)
            send_chat(connection, title, body, trusted=trusted)
        except TickworkError as error:
            return Setback(str(error), for_good=isinstance(error, AddressRefusedError))
        return None

    def _are_still_trusted(self, alerts: Sequence[StoredAlert]) -> bool:
        """A delivery may wait for days, and an editor may change the connection of a workflow that is not."""
        with self._database.read() as tx:
            workflows = workflows_by_name(tx, alerts[0].workspace_id, {alert.workflow for alert in alerts})
        return all(each.version.trusted and each.retired_at is None for each in workflows.values())


def language_of(tx: Transaction, address: str, settings: Settings) -> str:
    return next(iter(languages_of(tx, [address]).values()), None) or settings.language


def mail_message(server: MailServer, address: str, message: Message, key: str | None = None) -> None:
    """Blocks. Raises NetworkError, or InvalidInputError for the address."""
    mail = Mail([mailbox.address for mailbox in parse_mailboxes(address)], message.subject, message.body, key=key)
    try:
        asyncio.run(asyncio.wait_for(send_mail(server, mail), SEND_SECONDS))
    except TimeoutError:
        raise NetworkError(f"the mail server {server.host}:{server.port} did not finish in time") from None

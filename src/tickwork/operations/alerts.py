"""Reading alerts, and trying the ways in which they go out."""

from collections import defaultdict
from collections.abc import Callable

from tickwork.definitions.fields import check_address
from tickwork.engine.alerts.senders import language_of, mail_message
from tickwork.engine.alerts.wording import link_of, word_alert, word_test
from tickwork.model.errors import InvalidInputError, SetupError
from tickwork.model.roles import Role
from tickwork.model.values import storable
from tickwork.network.chat import send_chat
from tickwork.network.errors import NetworkError
from tickwork.network.mail import MAIL_IS_OFF, mail_server
from tickwork.operations.caller import Caller
from tickwork.operations.finding import find_workflow
from tickwork.operations.paging import numeric_cursor
from tickwork.operations.views import DEFAULT_PAGE_SIZE, Language, Moment, Page, View, moment
from tickwork.store import alerts
from tickwork.store.addresses import read_base_url
from tickwork.store.alert_records import AlertKind, Channel, Delivery, DeliveryState, StoredAlert


class DeliveryView(View):
    channel: Channel
    recipient: str
    """An address, or a connection's name."""
    state: DeliveryState
    sent_at: Moment | None = None
    next_try_at: Moment | None = None
    error: str | None = None


class AlertView(View):
    id: int
    workflow: str
    kind: AlertKind
    run: int | None
    count: int
    """How many occurrences it is the first word of."""
    created_at: Moment
    subject: str
    body: str
    link: str
    deliveries: list[DeliveryView]


def list_alerts(
    caller: Caller,
    cursor: str | None = None,
    limit: int = DEFAULT_PAGE_SIZE,
    *,
    workflow: str | None = None,
    language: Language | None = None,
) -> Page[AlertView]:
    """Newest first, whether or not they were sent."""
    caller.require(Role.VIEWER)
    settings = caller.installation.settings
    deliveries = defaultdict(list)
    with caller.database.read() as tx:
        workflow_id = None if workflow is None else find_workflow(tx, caller, workflow, retired=True).id
        found = alerts.list_alerts(tx, caller.workspace.id, workflow_id, numeric_cursor(cursor), limit)
        for delivery in alerts.deliveries_of(tx, [alert.id for alert in found]):
            deliveries[delivery.alert_id].append(_view_delivery(delivery))
        base_url = read_base_url(tx, settings.url)
    items = [_view(alert, deliveries[alert.id], language or settings.language, base_url) for alert in found]
    return Page(items=items, next=str(found[-1].id) if len(found) == limit else None)


def send_test_message(caller: Caller, address: str | None = None, connection: str | None = None) -> list[DeliveryView]:
    """At once, and with no retry. With neither recipient, the mail goes to the address that it comes from."""
    caller.require(Role.EDITOR)
    installation, settings = caller.installation, caller.installation.settings
    server = mail_server(settings)
    if address is not None:
        try:
            address = check_address(storable(address))
        except ValueError as error:
            raise InvalidInputError(str(error), "address") from None
    elif connection is None:
        address = server.sender.address if server else ""
    chat = None if connection is None else installation.vault.connections_of(caller.workspace.id).get(connection)
    with caller.database.write() as tx:
        caller.audit(tx, "notify.test", ", ".join(filter(None, [address, connection])))
        base_url, language = read_base_url(tx, settings.url), language_of(tx, address or "", settings)

    def attempt(channel: Channel, recipient: str, send: Callable[[], None]) -> DeliveryView:
        try:
            send()
        except (NetworkError, SetupError, InvalidInputError) as error:
            return DeliveryView(channel=channel, recipient=recipient, state=DeliveryState.FAILED, error=str(error))
        sent_at = moment(caller.database.clock.now())
        return DeliveryView(channel=channel, recipient=recipient, state=DeliveryState.SENT, sent_at=sent_at)

    def send_mail() -> None:
        if server is None:
            raise SetupError(MAIL_IS_OFF)
        mail_message(server, str(address), word_test(language, base_url))

    results = [] if address is None else [attempt(Channel.MAIL, address, send_mail)]
    if chat is not None:
        message, trusted = word_test(settings.language, base_url), caller.may_reach_host
        results.append(
            attempt(Channel.CHAT, chat.name, lambda: send_chat(chat, message.subject, message.body, trusted=trusted))
        )
    return results


def _view(alert: StoredAlert, deliveries: list[DeliveryView], language: str, base_url: str) -> AlertView:
    message = word_alert(alert, language, base_url)
    return AlertView(
        id=alert.id,
        workflow=alert.workflow,
        kind=alert.kind,
        run=alert.facts.run_id,
        count=alert.facts.new,
        created_at=moment(alert.created_at),
        subject=message.headline,
        body=message.body,
        link=link_of(alert, base_url),
        deliveries=deliveries,
    )


def _view_delivery(delivery: Delivery) -> DeliveryView:
    return DeliveryView(
        channel=Channel(delivery.channel),
        recipient=delivery.recipient,
        state=DeliveryState(delivery.state),
        sent_at=moment(delivery.sent_at),
        next_try_at=moment(delivery.next_at),
        error=delivery.error,
    )

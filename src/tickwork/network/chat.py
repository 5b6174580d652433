"""Chat messages through Apprise. A connection's secret is the Apprise URL, and no error repeats it.

Apprise has its own HTTP client, which the address guard does not cover, and schemes that run programs or read files.
So an untrusted workflow gets only the services whose servers it cannot choose.
"""

import logging
import re
from typing import Any
from urllib.parse import unquote

from tickwork.model.connection import Connection
from tickwork.model.extras import missing_extra
from tickwork.network.errors import AddressRefusedError, NetworkError

TIMEOUT_SECONDS = 10.0

_TEAMS_HOST = r"[a-z0-9.-]+\.(?:logic\.azure\.com|api\.powerplatform\.com)"
_HOSTED_URL = re.compile(
    r"(?:slack|dingtalk|feishu|lark|wecombot|discord|gchat|tgram|line)://"
    rf"|(?:workflows?|https)://{_TEAMS_HOST}(?::443)?/"
    r"|https://(?:hooks\.slack\.com|discord\.com|chat\.googleapis\.com|open\.larksuite\.com|qyapi\.weixin\.qq\.com)/",
    re.IGNORECASE | re.ASCII,
)
_HOSTED_PLUGINS = frozenset(
    {"slack", "dingtalk", "feishu", "lark", "wecombot", "discord", "google_chat", "telegram", "line", "workflows"}
)
_MENTION = re.compile(r"[!@](?=(?:channel|here|everyone|all)\b|[&^\w]+[|>])|<(?=at\b)", re.IGNORECASE)


def without_mentions(text: str) -> str:
    """Data must not ring a whole channel. A zero-width space keeps it readable."""
    return _MENTION.sub("\\g<0>\u200b", text)


def send_chat(connection: Connection, title: str, body: str, *, trusted: bool) -> None:
    """Blocks. Raises NetworkError, or SetupError without Apprise."""
    service = open_service(connection, trusted=trusted)
    apprise = _apprise()
    result = apprise.Apprise(service).notify(body=body, title=title, body_format=apprise.NotifyFormat.TEXT)
    if not result:
        status = re.search(r"error=(\d{3})\b", " ".join(entry.message for entry in result.logs()))
        what = f"answered {status[1]}" if status else "could not be reached, or refused the message"
        raise NetworkError(f'{service.service_name}, of the connection "{connection.name}", {what}')


def open_service(connection: Connection, *, trusted: bool) -> Any:
    """The Apprise plugin for a connection. Nothing is sent."""
    apprise, url = _apprise(), connection.secret.strip()
    refusal = AddressRefusedError(
        f'the connection "{connection.name}" is not for Slack, Teams, DingTalk, Feishu, Lark, WeCom, Discord, Google '
        "Chat, Telegram or LINE; other services take an installation administrator's workflow, or host access"
    )
    # Before Apprise sees it, since making some plugins already opens files.
    if not trusted and not _HOSTED_URL.match(url):
        raise refusal
    if not trusted and "template" in unquote(url).lower():
        raise AddressRefusedError(
            f'the connection "{connection.name}" names a template file, which takes an installation '
            "administrator's workflow, or host access"
        )
    asset = apprise.AppriseAsset(app_id="Tickwork", app_desc="Tickwork", async_mode=False)
    if (service := apprise.Apprise.instantiate(url, asset=asset)) is None:
        raise NetworkError(
            f'the secret of the connection "{connection.name}" is not a usable Apprise URL, such as slack://A/B/C'
        )
    if not trusted:
        plugin = type(service).__module__.removeprefix("apprise.plugins.")
        is_hosted = plugin in _HOSTED_PLUGINS and (plugin != "workflows" or re.fullmatch(_TEAMS_HOST, service.host))
        # Again as Apprise has read it, which is what counts.
        if not is_hosted or getattr(service, "template", None):
            raise refusal
        service.redirects, service.verify_certificate = False, True
        service.socket_connect_timeout = service.socket_read_timeout = TIMEOUT_SECONDS
    # Retrying is ours to do, and a failure must be seen as one.
    service.retry, service.optional = 0, False
    return service


def _apprise() -> Any:
    try:
        import apprise
    except ImportError:
        raise missing_extra("chat", "a chat message") from None
    # Its warnings quote tokens.
    logging.getLogger("apprise").propagate = False
    return apprise

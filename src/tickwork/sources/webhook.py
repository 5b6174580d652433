"""The `webhook` trigger: from one delivery to one item, with no I/O but reading the secret."""

import hmac
import re
import uuid
from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from contextlib import suppress
from email.message import Message
from typing import ClassVar, Literal, Self
from urllib.parse import parse_qs

from pydantic import Field, model_validator

from tickwork.model.connection import Connection, Connections
from tickwork.model.errors import ForbiddenError, InvalidInputError, SetupError
from tickwork.model.spec import Spec
from tickwork.model.values import MAX_VARIABLES_BYTES, Json, to_json
from tickwork.network.json_text import parse_json
from tickwork.sources.base import Item
from tickwork.sources.json_paths import find
from tickwork.sources.keys import key_of

MAX_BODY_BYTES = MAX_VARIABLES_BYTES
_TOLERANCE_SECONDS = 300
_MAX_FORM_FIELDS = 10_000
_SIGNED_ID_HEADERS = {"github": ("x-github-delivery",), "standard": ("webhook-id",)}
_ID_HEADERS = ("webhook-id", "x-github-delivery", "idempotency-key", "svix-id", "x-shopify-webhook-id")
# A list of what to keep, since senders and proxies put credentials, and the secret URL, in headers of any name.
_KEPT_HEADERS = re.compile(r"content-type|user-agent|webhook-timestamp|x-request-id|.*-(event|event-type|topic)")
_CREDENTIAL = re.compile(r"auth(?!or(?!iz))|cookie|token|secret|signature|passw|api.?key|^(key|sig)$", re.IGNORECASE)


class KeyHeader(Spec):
    header: str = Field(description="The header that holds the delivery id.")


class Webhook(Spec):
    kind: ClassVar[str] = "webhook"
    field_names: ClassVar[tuple[str, ...]] = ("headers", "query")  # and the members of the body

    signature: Literal["github", "standard"] | None = Field(
        default=None, description="How deliveries are signed. Without it, the secret URL alone admits them."
    )
    connection: str | None = Field(default=None, description="The connection that holds the signing secret.")
    key: str | KeyHeader | None = Field(
        default=None, description="The path of the delivery id in the body, or {header: NAME}."
    )
    headers: list[str] = Field(default=[], description="Further headers that runs may read.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.signature is None) != (self.connection is None):
            raise InvalidInputError("signature and connection go together: the connection holds the signing secret")
        if refused := next(filter(_CREDENTIAL.search, self.headers), None):
            raise InvalidInputError(f'the header "{refused}" holds a credential, which must not be kept with a run')
        return self

    @property
    def connection_names(self) -> Iterable[str]:
        return [self.connection] if self.connection else []

    def receive(
        self, headers: Mapping[str, str], query: Mapping[str, str], body: bytes, connections: Connections, now_ms: int
    ) -> Item:
        """Raises ForbiddenError for a wrong signature, and InvalidInputError for a body that cannot be read."""
        if len(body) > MAX_BODY_BYTES:
            raise InvalidInputError(f"the body is over the limit of {MAX_BODY_BYTES:,} bytes", "body")
        headers = {name.lower(): value for name, value in headers.items()}
        if self.connection:
            self._verify(connections.get(self.connection), headers, body, now_ms)
        payload = _parse(headers, body)
        named = {*_ID_HEADERS, *map(str.lower, self.headers)}
        fields = {
            "headers": {name: value for name, value in headers.items() if name in named or _is_harmless(name)},
            "query": {name: value for name, value in query.items() if not _CREDENTIAL.search(name)},
            **(payload if isinstance(payload, dict) else {"body": payload}),
        }
        to_json(fields, "the delivery", MAX_VARIABLES_BYTES)
        delivery = self._delivery_id(headers, payload)
        return Item(uuid.uuid4().hex if delivery in (None, "") else key_of(delivery), fields)

    def _verify(self, connection: Connection, headers: Mapping[str, str], body: bytes, now_ms: int) -> None:
        if not connection.secret:
            raise SetupError(f'connection "{connection.name}" has no secret to check signatures with')
        if self.signature == "github":
            expected = "sha256=" + hmac.digest(connection.secret.encode(), body, "sha256").hex()
            _require_signature(headers, "x-hub-signature-256", expected)
            return
        timestamp = headers.get("webhook-timestamp", "")
        if not headers.get("webhook-id") or not re.fullmatch("[0-9]{1,12}", timestamp):
            raise ForbiddenError("the webhook-id or webhook-timestamp header is missing or malformed")
        signed = f"{headers['webhook-id']}.{timestamp}.".encode(errors="replace") + body
        expected = "v1," + b64encode(hmac.digest(_standard_key(connection), signed, "sha256")).decode()
        _require_signature(headers, "webhook-signature", expected)
        if abs(now_ms / 1000 - int(timestamp)) > _TOLERANCE_SECONDS:
            raise ForbiddenError("webhook-timestamp is more than 5 minutes from this server's clock")

    def _delivery_id(self, headers: Mapping[str, str], payload: Json) -> Json:
        if isinstance(self.key, KeyHeader):
            return headers.get(self.key.header.lower())
        if self.key:
            return find(payload, self.key)
        names = _SIGNED_ID_HEADERS[self.signature] if self.signature else _ID_HEADERS
        return next(filter(None, map(headers.get, names)), None)


def _is_harmless(header: str) -> bool:
    return bool(_KEPT_HEADERS.fullmatch(header)) and not _CREDENTIAL.search(header)


def _require_signature(headers: Mapping[str, str], name: str, expected: str) -> None:
    offered = headers.get(name, "").split()
    if not offered:
        raise ForbiddenError(f"the {name} header is missing")
    if not any(hmac.compare_digest(each.encode(errors="replace"), expected.encode()) for each in offered):
        raise ForbiddenError("the signature does not match")


def _standard_key(connection: Connection) -> bytes:
    text = connection.secret.strip().removeprefix("whsec_").rstrip("=")
    with suppress(ValueError):
        if key := b64decode(text + "=" * (-len(text) % 4), validate=True):
            return key
    raise SetupError(f'the secret of connection "{connection.name}" must be whsec_ followed by base64')


def _parse(headers: Mapping[str, str], body: bytes) -> Json:
    if not body.strip():
        return {}
    label = Message()
    label["Content-Type"] = headers.get("content-type", "text/plain")
    media_type, charset = label.get_content_type(), label.get_content_charset()
    if media_type.startswith("multipart/"):
        raise InvalidInputError("a multipart body is not accepted; send JSON, a URL-encoded form or text", "body")
    try:
        if media_type.endswith(("/json", "+json")):
            return parse_json(body, charset)
        # `curl -d` labels JSON as a form, and many senders label it as text.
        with suppress(ValueError):
            if isinstance(payload := parse_json(body, charset), dict | list):
                return payload
        text = body.decode(charset or "utf-8-sig")
        if media_type != "application/x-www-form-urlencoded":
            return text
        form = parse_qs(
            text, keep_blank_values=True, encoding=charset or "utf-8", errors="strict", max_num_fields=_MAX_FORM_FIELDS
        )
        if "x-github-event" in headers and "payload" in form:
            return parse_json(form["payload"][0].encode())
    except (LookupError, ValueError) as error:
        raise InvalidInputError(f"the body cannot be read as {media_type}: {error}", "body") from None
    return {name: values[0] if len(values) == 1 else values for name, values in form.items()}

"""One IMAP folder, opened read-only. Nothing here sets a flag."""

import hashlib
import imaplib
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from tickwork.schedules.days import DAY_MS
from tickwork.sources.base import SourceError, is_in_doubt
from tickwork.sources.mail.imap_session import Session, server_words
from tickwork.sources.mail.items import MAX_HEADER_BYTES, MAX_MAIL_BYTES, Delivery
from tickwork.sources.mail.query import Term

SUMMARIES_AT_ONCE = 200
_IDLE_RENEWAL_SECONDS = 240
_IDLE_CHECK_SECONDS = 0.25
_HEADERS = f"BODY.PEEK[HEADER.FIELDS (FROM TO CC SUBJECT DATE MESSAGE-ID RECEIVED)]<0.{MAX_HEADER_BYTES}>"
_RECEIVED = re.compile(rb"^received:(.*(?:\n[ \t].*)*)", re.IGNORECASE | re.MULTILINE)
_MAILDIR_NAME = re.compile(rb"(\d+)\.M(\d{1,6})P")


class DownloadRefusedError(SourceError):
    """The server would not hand over one mail, and the session is still good."""


@dataclass(frozen=True, slots=True)
class Summary:
    uid: int
    headers: bytes
    fingerprint: str
    """The same for a delivery wherever it is stored, and under whatever UID."""
    delivery: Delivery

    @property
    def first_arrived_at(self) -> int:
        """A restored mail may be dated at the restore, but its newest Received line still tells the truth."""
        received = _RECEIVED.search(self.headers)
        moment = received and parsedate_tz(received[1].rpartition(b";")[2].decode("latin-1"))
        if not moment or not 1970 < moment[0] < 9999:
            return self.delivery.arrived_at
        return min(self.delivery.arrived_at, mktime_tz(moment) * 1000)


class Folder:
    def __init__(self, session: Session, name: str, now: int) -> None:
        self._session = session
        self._client = session.client
        self._now = now
        try:
            opened = self._client.select_folder(name, readonly=True)
        except imaplib.IMAP4.abort:
            raise
        except imaplib.IMAP4.error as error:
            names = ", ".join(str(listed[2]) for listed in self._client.list_folders()[:30])
            cause = server_words(error)
            raise SourceError(f'cannot open the folder "{name}" ({cause}). The folders are: {names}') from None
        self.identity = _digest(f"{session.account}/{name}/{opened.get(b'UIDVALIDITY')}".encode())
        """UIDs can be compared for as long as this stays the same."""
        self.uid_next: int | None = opened.get(b"UIDNEXT")
        if self.uid_next:
            self.top_uid = self.uid_next - 1
        else:
            self.top_uid = max(self._client.search(["UID", "*"]), default=0) if opened.get(b"EXISTS") else 0

    def uids(self, after: int, up_to: int, since: int | None = None) -> list[int]:
        """Oldest first. `since` is rough: it lets a day or two more through."""
        if after >= up_to:
            return []
        # A closed range, because `n:*` names the last mail even when n is beyond it.
        criteria: list[object] = ["UID", f"{after + 1}:{up_to}"]
        if since is not None and since > DAY_MS:
            criteria += ["SINCE", datetime.fromtimestamp((since - DAY_MS) / 1000, UTC).date()]
        return sorted(uid for uid in self._client.search(criteria) if after < uid <= up_to)

    def likely_matches(self, terms: Sequence[Term]) -> list[int]:
        """The server's own opinion, oldest first. Servers differ, so it only says where to look first."""
        criteria: list[str] = []
        for term in terms:
            if term.operator in ("has", "filename"):
                criteria += ["HEADER", "Content-Type", "multipart"]
            else:
                criteria += [term.operator.upper(), term.value]
        try:
            charset = None if "".join(criteria).isascii() else "UTF-8"
            return sorted(self._client.search(criteria, charset)) if criteria else []
        except imaplib.IMAP4.abort:
            raise
        except imaplib.IMAP4.error:
            return []  # Exchange searches in ASCII only

    def summaries(self, uids: Sequence[int]) -> list[Summary]:
        """In the order given, without those that have been deleted."""
        fetched = self._client.fetch(list(uids), ["INTERNALDATE", "RFC822.SIZE", _HEADERS])
        return [self._summary(uid, fetched[uid]) for uid in uids if uid in fetched]

    def download(self, uid: int) -> bytes | None:
        """None if the mail has been deleted. Some servers only estimate sizes, so the limit is set here too."""
        try:
            return _section(self._client.fetch([uid], [f"BODY.PEEK[]<0.{MAX_MAIL_BYTES + 1}>"]).get(uid, {})) or None
        except imaplib.IMAP4.abort:
            raise
        except imaplib.IMAP4.error as error:
            raise DownloadRefusedError(f"the server would not send it ({server_words(error)})") from None

    def arrived_before(self, summary: Summary, moment: int) -> bool | None:
        """IMAP dates have whole seconds, so within the second of `moment` the answer may be unknown."""
        arrived_at = summary.delivery.arrived_at
        if not is_in_doubt(arrived_at, moment):
            return arrived_at < moment
        if self._session.is_dovecot:
            # There a mail's GUID is its Maildir file name, which holds the microsecond of delivery.
            guid = self._client.fetch([summary.uid], ["X-GUID"]).get(summary.uid, {}).get(b"X-GUID")
            if isinstance(guid, bytes) and (name := _MAILDIR_NAME.match(guid)):
                return int(name[1]) * 1000 + int(name[2]) // 1000 < moment
        return None

    def idle(self, changed: Callable[[], None], stopped: Callable[[], bool]) -> None:
        """Report new mail until `stopped()`. Returns at once if the server has no IDLE."""
        while self._client.has_capability("IDLE") and not stopped():
            self._client.idle()
            changed()  # for mail that came while nobody was listening
            renew_at = time.monotonic() + _IDLE_RENEWAL_SECONDS
            while not stopped() and (began := time.monotonic()) < renew_at:
                news = self._client.idle_check(_IDLE_CHECK_SECONDS)
                if any(b"EXISTS" in each for each in news):
                    changed()
                elif not news and time.monotonic() - began < _IDLE_CHECK_SECONDS / 2:
                    break  # IMAPClient reports a closed socket as instant silence; DONE finds out
            self._client.idle_done()

    def _summary(self, uid: int, fetched: dict[bytes, Any]) -> Summary:
        headers, size, date = _section(fetched), fetched.get(b"RFC822.SIZE") or 0, fetched.get(b"INTERNALDATE")
        # Received lines tell two deliveries of one message apart. Sizes differ from server to server.
        words = sorted(headers.lower().split()) + ([] if _RECEIVED.search(headers) else [b"%d" % size])
        fingerprint = _digest(b" ".join(words))
        name = f"{self.identity}-{uid}"
        arrived_at = int(date.timestamp()) * 1000 if date else self._now
        return Summary(uid, headers, fingerprint, Delivery(f"{name}:{fingerprint}", name, arrived_at, size))


def _section(fetched: dict[bytes, Any]) -> bytes:
    # Servers spell the section's name in their own ways.
    return next((value for name, value in fetched.items() if name.startswith(b"BODY[") and value), b"")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]

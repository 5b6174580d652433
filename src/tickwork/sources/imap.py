"""New mail in an IMAP folder."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from tickwork.model.values import Json
from tickwork.sources.base import Item, Page, PollContext
from tickwork.sources.mail.items import MailSource
from tickwork.sources.mail.query_syntax import parse_query

if TYPE_CHECKING:
    from tickwork.sources.mail.imap_folder import Folder


class ImapSource(MailSource):
    kind: ClassVar[str] = "imap"

    folder: str = Field(default="INBOX", min_length=1, description="The folder to watch, as the mail program names it.")

    def poll(self, cursor: Json, context: PollContext) -> Page:
        from tickwork.sources.mail.imap_reader import read_page

        with self._open(context) as folder:
            return read_page(folder, parse_query(self.query), cursor, context)

    def sample(self, context: PollContext) -> Item | None:
        from tickwork.sources.mail.imap_reader import read_sample

        with self._open(context) as folder:
            return read_sample(folder, parse_query(self.query))

    def watch(self, context: PollContext, changed: Callable[[], None], stopped: Callable[[], bool]) -> None:
        """Raises SourceError when the session breaks."""
        with self._open(context) as folder:
            folder.idle(changed, stopped)

    @property
    def origin(self) -> Json:
        return {"connection": self.connection, "folder": self.folder}

    @contextmanager
    def _open(self, context: PollContext) -> Iterator["Folder"]:
        from tickwork.sources.mail.imap_folder import Folder
        from tickwork.sources.mail.imap_session import open_session

        with open_session(context.connections.get(self.connection), context) as session:
            yield Folder(session, self.folder, context.now)

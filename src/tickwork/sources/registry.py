"""The kinds of source. Other packages add theirs to the entry point group `tickwork.sources`."""

from tickwork.model.kinds import Kinds
from tickwork.sources.base import Source

SOURCES = Kinds(
    Source,
    "tickwork.sources",
    {
        "gmail": "tickwork.sources.gmail:GmailSource",
        "imap": "tickwork.sources.imap:ImapSource",
        "json": "tickwork.sources.json_api:JsonSource",
        "feed": "tickwork.sources.feed:FeedSource",
        "files": "tickwork.sources.files:FilesSource",
        "sheets": "tickwork.sources.sheets:SheetsSource",
        "slack": "tickwork.sources.slack:SlackSource",
    },
)

"""Polls a source as the poller would, with the cursor and the seen keys held in memory."""

import json

from tests.support.step_context import PlainConnections
from tickwork.sources.base import PollContext

START = 1_800_000_000_000


class Polling:
    def __init__(self, source, *connections, since=None, trusted=True, folder=None, limit=50):
        self.source = source
        self.connections = PlainConnections(*connections)
        self.since, self.trusted, self.folder, self.limit = since, trusted, folder, limit
        self.now = START
        self.cursor = None
        self.seen = set()
        self.asked = set()
        self.doubtful = []

    @property
    def context(self):
        return PollContext(self.connections, self.now, self.since, self.limit, self._unseen, self.trusted, self.folder)

    def page(self):
        """One poll, committed."""
        page = self.source.poll(self.cursor, self.context)
        keys = [item.key for item in page.items]
        assert len(set(keys)) == len(keys) and not self.seen.intersection(keys)
        self.seen.update(keys, page.passed)
        self.doubtful += page.doubtful
        self.cursor = json.loads(json.dumps(page.cursor))
        return page

    def items(self, after=60):
        """Let `after` seconds pass, then poll until there is no backlog."""
        self.now += after * 1000
        self.asked.clear()
        pages = [self.page()]
        while pages[-1].backlog:
            pages.append(self.page())
        return [item for page in pages for item in page.items]

    def values(self, field, after=60):
        return [item.fields[field] for item in self.items(after)]

    def sample(self):
        return self.source.sample(self.context)

    def _unseen(self, keys):
        keys = set(keys)
        self.asked |= keys
        return keys - self.seen

import pytest

from tickwork.engine.node import Node
from tickwork.model.errors import StoreUnavailableError
from tickwork.operations import accounts


@pytest.mark.one_database
def test_an_outage_just_as_serve_begins_to_listen_does_not_end_it(tickwork, monkeypatch):
    nodes, start, failures = [], Node.start, [StoreUnavailableError("the database is restarting")]

    def setup_link(installation):
        if failures:
            raise failures.pop()
        nodes[0].drain()
        return "the-link"

    monkeypatch.setattr(Node, "start", lambda node: (nodes.append(node), start(node)))
    monkeypatch.setattr(accounts, "setup_link", setup_link)
    finished = tickwork("serve", "--port", "0")
    assert (finished.code, failures) == (0, [])

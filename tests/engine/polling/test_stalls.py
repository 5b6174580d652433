"""A node that falls silent in the middle of everyday work must not keep the gate lock, which schedules wait for."""

from urllib.parse import urlsplit

import pytest

from tickwork.operations import webhooks
from tickwork.operations.runs import cancel_run


@pytest.fixture
def patience(rig, monkeypatch):
    """How long PostgreSQL would have waited for each transaction that took the gate lock."""
    backend, seen = rig.database.backend, []
    lock = backend.lock

    def note_and_lock(cursor, name):
        if name == "gates":
            seen.append(cursor.execute("SHOW idle_in_transaction_session_timeout").fetchone()[0])
        lock(cursor, name)

    monkeypatch.setattr(backend, "lock", note_and_lock)
    return seen


@pytest.mark.one_database
@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_poll_a_delivery_a_start_and_a_cancel_are_cut_off_after_a_second(rig, shop, patience):
    shop.save()
    rig.apply("{id: job, concurrency: 1, triggers: [{id: in, webhook: {}}], steps: [{text: hi}]}")
    secret = urlsplit(webhooks.webhook_address(rig.caller, "job", "in").url).path.rpartition("/")[2]
    shop.add("new")
    patience.clear()
    shop.poll()
    webhooks.receive_delivery(rig.installation, secret, {}, {}, b"{}")
    cancel_run(rig.caller, rig.start("job"))
    assert patience == ["1s"] * 4

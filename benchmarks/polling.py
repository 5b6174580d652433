"""What polling costs: `python -m benchmarks.polling [DATABASE_URL]`. The database must be empty; default SQLite."""

import json
import os
import sys
import tempfile
import time
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from statistics import median

from tests.support.dovecot import Account, make_mail, running_dovecot
from tests.support.web_server import Answer, WebServer
from tickwork.assembly import build_node
from tickwork.engine.options import NodeOptions
from tickwork.engine.polling.poller import Poller
from tickwork.model.settings import Settings
from tickwork.operations.app_triggers import get_trigger_health, poll_now
from tickwork.operations.caller import Caller, local_caller
from tickwork.operations.connections import save_connection
from tickwork.operations.editing import create_workflow, delete_workflow
from tickwork.operations.installation import Installation
from tickwork.operations.paging import walk
from tickwork.operations.runs import list_runs

ITEMS = 10_000
MAILS = 50_000
LONG_AGO = 1_600_000_000
TRIGGERS = 1000
PERIOD_SECONDS = 60


def add_workflow(caller: Caller, name: str, **trigger: object) -> None:
    create_workflow(caller, {"id": name, "triggers": [{"id": "new", **trigger}], "steps": [{"text": "ok"}]})


def timed_poll(caller: Caller, poller: Poller, workflow: str) -> float:
    poll_now(caller, workflow, "new")
    began = time.perf_counter()
    poller.settle()
    took = time.perf_counter() - began
    if error := get_trigger_health(caller, workflow, "new").last_error:
        raise RuntimeError(error)
    return took


def new_items(caller: Caller, poller: Poller) -> None:
    orders = [{"id": n, "customer": f"customer {n}", "total": n * 7, "lines": ["a", "b"]} for n in range(ITEMS)]
    with WebServer() as server:
        url = server.route("/orders", Answer(json=[]), Answer(body=json.dumps(orders)))
        add_workflow(caller, "orders", json={"url": url, "key": "id"})
        poller.settle()
        took = timed_poll(caller, poller, "orders")
    queued = sum(1 for _ in walk(lambda cursor, size: list_runs(caller, cursor, size, workflow="orders")))
    delete_workflow(caller, "orders")
    print(f"{queued:,} new JSON items became queued runs in {took:.2f} s")


def fill_inbox(account: Account, size: int) -> None:
    mail = make_mail("Old")
    with account.client() as client:
        client.select_folder("INBOX")
        for number in range(size):
            path = account.maildir / "cur" / f"{LONG_AGO}.M{number}.bench,S={len(mail)},W={len(mail)}:2,S"
            path.write_bytes(mail)
            os.utime(path, (LONG_AGO, LONG_AGO))
        # Dovecot scans a folder again for as long as the time of its last change is recent.
        time.sleep(2)
        if (found := client.select_folder("INBOX")[b"EXISTS"]) != size:
            raise RuntimeError(f"Dovecot shows {found} of {size} mails")


def quiet_inboxes(caller: Caller, poller: Poller) -> None:
    with running_dovecot() as dovecot:
        for size in (0, MAILS):
            account, name = dovecot.new_account(), f"inbox-{size}"
            fill_inbox(account, size)
            save_connection(caller, name, url=account.url, username=account.username, secret=account.password)
            add_workflow(caller, name, imap={"connection": name})
            poller.settle()
            took = median(timed_poll(caller, poller, name) for _ in range(21))
            delete_workflow(caller, name)
            print(f"a poll of an inbox of {size:,} mails with nothing new takes {took * 1000:.1f} ms")


def many_triggers(caller: Caller) -> None:
    """Three rounds on a whole node. The processor time includes the source's, which is served from this process."""
    asked_at = defaultdict(list)
    listing = Answer(json=[{"id": n} for n in range(20)])
    with WebServer() as server:
        server.route("*", lambda request: asked_at[request.path].append(time.monotonic()) or listing)
        for number in range(TRIGGERS):
            add_workflow(caller, f"shop-{number}", json={"url": server.url(f"/{number}"), "key": "id"})
        node = build_node(caller.installation, NodeOptions())
        before, processor = len(server.requests), time.process_time()
        node.start()
        while len(server.requests) < 3 * TRIGGERS:
            time.sleep(0.2)
        each = (time.process_time() - processor) / (len(server.requests) - before)
        node.drain()
        node.wait()
    longest = max(later - earlier for times in asked_at.values() for earlier, later in pairwise(times))
    print(
        f"{TRIGGERS:,} triggers at a {PERIOD_SECONDS} s poll: "
        f"the longest time between two polls of one was {longest:.1f} s, "
        f"and they use {each * TRIGGERS / PERIOD_SECONDS:.1%} of a core"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        url = sys.argv[1] if len(sys.argv) > 1 else f"sqlite:///{Path(folder, 'tickwork.db')}"
        installation = Installation(Settings(db=url))
        caller = local_caller(installation)
        services = build_node(installation, NodeOptions()).options.services
        poller = next(service for service in services if isinstance(service, Poller))
        new_items(caller, poller)
        quiet_inboxes(caller, poller)
        many_triggers(caller)


if __name__ == "__main__":
    main()

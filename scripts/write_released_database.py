"""Write the database that every later version must open whole: tests/store/released/<schema>.db.

Run it after each change to the schema. It fails if it would leave a table empty. It replaces a file only with
--unreleased, since one that a later version has written proves nothing about the release.
"""

# ruff: noqa: E402
import json
import shutil
import socket
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from tests.support.accounts import a_session
from tests.support.apps import app_on, echo
from tests.support.recording import add_plan, add_recorder
from tests.support.rig import Rig
from tests.support.web_server import Answer, WebServer
from tickwork.engine.alerts import notice
from tickwork.engine.boot import Boot, BootWatch
from tickwork.engine.janitor import Janitor
from tickwork.engine.polling.poller import Poller
from tickwork.model.errors import UnauthenticatedError
from tickwork.model.files import describe_file
from tickwork.model.roles import Role
from tickwork.operations import accounts
from tickwork.operations.addresses import remember_address
from tickwork.operations.backups import back_up
from tickwork.operations.calendars_editing import CalendarEdit, edit_calendar
from tickwork.operations.connections import save_connection
from tickwork.operations.connections_consent import begin_google_consent
from tickwork.operations.editing import create_workflow
from tickwork.operations.finding import find_workflow
from tickwork.operations.keyed_schedules import save_schedules
from tickwork.operations.task_table import create_row
from tickwork.operations.task_table_binding import RowBinder
from tickwork.operations.task_table_rows import NewRow
from tickwork.operations.variable_sets import save_variable_set
from tickwork.operations.webhooks import receive_delivery, webhook_address
from tickwork.operations.workflows import pause_workflow
from tickwork.store.files import store_files
from tickwork.store.migrations import known_revisions
from tickwork.store.watches import hold_watches

WORKFLOWS = """
id: report
title: 月次報告
expect_success_within: 2d
collaborators: [ana@example.com]
triggers:
  - {every: 1m, notify_delay: [ana@example.com]}
  - {cron: "0 10 25 * *", timezone: Asia/Tokyo, calendar: office, on_holiday: previous}
  - {boot: true}
steps: [{id: greet, text: こんにちは}, {shell: echo done, cwd: /}]
---
id: flaky
retries: 1
retry_delay: 1s
collaborators: [ana@example.com]
steps: [{shell: exit 3, cwd: /}]
---
id: shop
triggers:
  - {id: orders, json: {url: "ORDERS", key: id}}
  - {id: push, webhook: {}}
steps: [{text: ok}]
"""


def add_people(rig: Rig) -> None:
    a_session(rig.caller, "ana@example.com", "editor")
    accounts.invite(rig.caller, "bo@example.com")
    accounts.create_token(rig.caller, "deploys", Role.OPERATOR)
    accounts.create_workspace(rig.caller, "tokyo")
    with suppress(UnauthenticatedError):
        accounts.sign_in(rig.installation, "ana@example.com", "a wrong password", "192.0.2.1")
    remember_address(rig.installation, "https://tickwork.example.com")


def add_history(rig: Rig, server: WebServer) -> None:
    orders = [{"id": 1}]
    edit_calendar(rig.caller, "office", CalendarEdit(base="JP:bank"))
    url = server.route("/orders", lambda request: Answer(json=orders))
    for text in WORKFLOWS.replace("ORDERS", url).split("---"):
        create_workflow(rig.caller, text)
    save_schedules(rig.caller, "report", [{"key": "user-7", "cron": "30 7 * * *", "timezone": "Europe/Paris"}])
    app = app_on(rig)
    app.task("sync", isolate=False)(echo)
    node = rig.node(handler_sets=[app.link.load()])
    create_row(rig.caller, NewRow(uniqueId="sync", interval=60))
    rig.service(node, RowBinder).step()
    rig.start("flaky", key="first")
    for number in (2, 3, 4):
        rig.service(node, Poller).settle()
        orders.append({"id": number})
        rig.run_for(60, node, step=30)
    watch = rig.service(node, BootWatch)
    watch.read_boot = lambda: Boot("a-boot", socket.gethostname(), 1.0)
    watch.step()
    janitor = Janitor(rig.database, keep_for=86_400, keep_per_trigger=2, watchers=[])
    while janitor.step() < 1:
        pass
    rig.stop(node)


def add_unfinished_work(rig: Rig) -> None:
    secret = webhook_address(rig.caller, "shop", "push").url.rpartition("/")[2]
    pause_workflow(rig.caller, "shop")
    receive_delivery(rig.installation, secret, {}, {}, b'{"ref": "main"}')
    file = describe_file("invoice.pdf", "application/pdf", content := bytes(range(256)))
    with rig.database.write() as tx:
        store_files(tx, rig.caller.workspace.id, {file["file"]: content})
        hold_watches(tx, "a-node", ["a-mailbox"])
        notice(tx, find_workflow(tx, rig.caller, "report").id, "calendar", "the calendar ends soon")
    save_variable_set(rig.caller, "report", "sample", {"invoice": file})
    rig.start("report", {"invoice": file})
    rig.stop(rig.node(slots=0))


def add_outside_services(rig: Rig) -> None:
    save_connection(rig.caller, "billing", url="https://billing.example.com", secret="an example secret")
    client = {"client_id": "example", "client_secret": "example", "redirect_uri": "https://tickwork.example.com/back"}
    begin_google_consent(rig.caller, "office", **client)
    add_recorder(rig, "lobby", "https://recorder.example.com")
    add_plan(rig, "days", "Mon-Fri 09:00-18:00", lobby=["door"])


def main() -> None:
    file = ROOT / "tests/store/released" / f"{known_revisions()[-1]}.db"
    if file.exists() and sys.argv[1:] != ["--unreleased"]:
        sys.exit(f"{file.name} exists. If that schema has never been released, add --unreleased; else add a migration")
    socket.gethostname = lambda: "example"
    with tempfile.TemporaryDirectory() as folder, WebServer() as server:
        rig = Rig(f"sqlite:///{folder}/tickwork.db", Path(folder), key="released")
        add_history(rig, server)
        add_unfinished_work(rig)
        add_people(rig)
        add_outside_services(rig)
        rows = back_up(rig.caller, draft := Path(folder, "backup.db")).rows
        rig.close()
        if empty := [table for table, count in rows.items() if not count]:
            sys.exit(f"these tables are empty: {', '.join(empty)}")
        shutil.copyfile(draft, file)
    print(f"{file.relative_to(ROOT)}: {json.dumps(rows)}")


if __name__ == "__main__":
    main()

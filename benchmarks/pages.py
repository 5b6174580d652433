"""Every page of a real `tickwork serve` over a million runs: `python -m benchmarks.pages [--db URL]`.

The history is that of `benchmarks.history`, with a long queue, failing workflows and full lists added. A database that
is given keeps all of it, so a second measurement need not build it again. Exits 1 if a page is over the target.
"""

import argparse
import random
import secrets
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.api import Client, serve, summary
from benchmarks.history import build_history, workflow_name
from tests.support.accounts import a_session
from tests.support.web_server import WebServer
from tickwork.model.roles import Role
from tickwork.model.settings import Settings
from tickwork.model.workflows import VIDEO_PROJECT
from tickwork.operations.accounts import create_token, invite
from tickwork.operations.calendars_editing import CalendarEdit, edit_calendar
from tickwork.operations.caller import Caller, local_caller
from tickwork.operations.connections import save_connection
from tickwork.operations.editing import create_workflow
from tickwork.operations.installation import Installation
from tickwork.operations.starting import start_run, start_runs
from tickwork.operations.task_table import create_row
from tickwork.operations.task_table_rows import NewRow
from tickwork.operations.workflows import pause_workflow, workflow_ids
from tickwork.recording.plans import save_plan
from tickwork.recording.recorders import save_recorder
from tickwork.recording.settings import PlanSettings, RecorderSettings

TARGET_MS = 150
QUEUED_RUNS = 10_000
CHANNELS = 1000
OF_EACH = 100
FORECAST = "/overview/activity"


class Browser(Client):
    def __init__(self, port: int, session: str) -> None:
        super().__init__(port, session)
        self._headers = {"Cookie": f"tickwork_session={session}", "Accept-Language": "ja"}


def furnish(caller: Caller, recorder_url: str) -> None:
    create_workflow(caller, {"id": "stuck", "labels": ["nobody"], "steps": [{"text": "never"}]})
    start_runs(caller, "stuck", [None] * QUEUED_RUNS)
    save_connection(caller, "recorder", url=recorder_url)
    save_recorder(caller, "recorder", RecorderSettings(kind="mediamtx"))
    channels = [{"recorder": "recorder", "stream": f"camera-{number}"} for number in range(CHANNELS)]
    for number in range(OF_EACH):
        create_workflow(caller, {"id": f"broken-{number}", "steps": [{"text": "{{ missing }}"}]})
        start_run(caller, f"broken-{number}")
        create_row(caller, NewRow(uniqueId=f"task-{number}", logs=["checked 40 devices, of which 2 changed"] * 100))
        save_plan(caller, f"plan-{number}", PlanSettings(hours="MON-FRI 08:00-20:00", channels=channels[number::10]))
        save_connection(caller, f"connection-{number}", secret="benchmark")
        edit_calendar(caller, f"calendar-{number}", CalendarEdit(base="JP", closed=["2027-08-12..2027-08-16"]))
        invite(caller, f"member-{number}@example.com")
        create_token(caller, f"token-{number}", Role.VIEWER)
    pause_workflow(caller, VIDEO_PROJECT)


def pages(workflows: int, runs: int) -> dict[str, Callable[[], str]]:
    """`{any}` is another workflow each time, and `{run}` another run."""
    busiest, quietest = workflow_name(0), workflow_name(workflows - 1)
    addresses = [
        *("/", "/?hours=24", "/overview/attention", FORECAST),
        *("/workflows", "/workflows?cursor={any}", "/workflows?search={any}"),
        *(f"/workflows?show={selection}" for selection in ("failing", "paused", "readonly")),
        *("/workflows/@new", "/workflows/{any}", f"/workflows/{busiest}", "/workflows/stuck"),
        *(f"/workflows/{{any}}/{part}" for part in ("edit", "versions", "run", "variable-set", "schedules/daily")),
        *("/workflows/{any}/triggers/@new", "/workflows/{any}/triggers/@new?kind=imap"),
        *("/runs", "/runs?cursor={run}", "/runs?state=failed", "/runs?state=waiting", "/runs?workflow={any}"),
        *(f"/runs?workflow={quietest}&state=failed", "/runs/{run}", "/runs/{run}/output"),
        *("/queue", f"/queue?cursor={QUEUED_RUNS - 50}"),
        *("/why", "/why?workflow={any}", f"/why?workflow={busiest}&time=00:00", "/why?workflow=stuck", "/alerts"),
        *("/tasks", "/tasks/task-0/log", "/recording", "/recording/new", "/recording/plans/plan-0", "/workers"),
        *("/connections", "/connections/new", "/connections/connection-0/edit", "/calendars", "/calendars/calendar-0"),
        *("/members", "/tokens", "/audit", "/workspaces", "/settings"),
    ]
    chance = random.Random(1)

    def filled(address: str) -> Callable[[], str]:
        return lambda: address.format(any=workflow_name(chance.randrange(workflows)), run=chance.randrange(1, runs))

    return {address: filled(address) for address in addresses}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--db")
    for option, default in {"workflows": 10_000, "runs": 1_000_000, "repeats": 40}.items():
        parser.add_argument(f"--{option}", type=int, default=default)
    arguments, slow = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder, WebServer() as recorder:
        url = arguments.db or f"sqlite:///{folder}/tickwork.db"
        caller = local_caller(Installation(Settings(db=url)))
        if workflow_name(0) not in (known := workflow_ids(caller)):
            build_history(caller, arguments.workflows, arguments.runs)
        if "stuck" not in known:
            furnish(caller, recorder.url("/"))
        session = a_session(caller, f"{secrets.token_hex(4)}@example.com", "admin", administrator=True)
        with serve(url, Path(folder)) as port:
            browser = Browser(port, session)
            for name, address in pages(arguments.workflows, arguments.runs).items():
                times = sorted(browser.time(address()) for _ in range(arguments.repeats))
                print(f"{name:46}{summary(times)}", flush=True)
                if times[int(len(times) * 0.95)] > TARGET_MS:
                    slow.append(name)
    print(f"The maximum of {FORECAST} is the time that a new forecast takes. No page waits for it.")
    sys.exit(f"over {TARGET_MS} ms at p95: {', '.join(slow)}" if slow else 0)


if __name__ == "__main__":
    main()

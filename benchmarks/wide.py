"""Features through the interfaces that users call, small and large: python -m benchmarks.wide [PART...] [--scale 0.1]

The API's other requests are timed by benchmarks.api, and the console's pages by benchmarks.pages.
"""

import argparse
import math
import tempfile
import time
from datetime import UTC, datetime, timedelta

from benchmarks.api import V1, Client
from benchmarks.history import ZONES, build_history, workflow_name
from benchmarks.processes import Cost, Place, cpu_seconds, memory, query, wait_until_drained
from tickwork import Tickwork
from tickwork.engine.janitor import ROUND_SECONDS, Janitor
from tickwork.model.roles import Role
from tickwork.operations.accounts import create_token
from tickwork.operations.editing import create_workflow
from tickwork.operations.starting import start_run

# From writing 10,000 definitions to their due time, within which `serve` has to be up.
LEAD_SECONDS = 12
WORKFLOW = """\
id: report-{n}
title: Report for customer {n}
timeout: 10m
retries: 2
collaborators: [owner-{n}@example.com]
variables: {{customer: {n}, region: east}}
triggers:
  - cron: "{minute} {hour} * * MON-FRI"
    timezone: {zone}
steps:
  - id: fetch
    http: {{url: "https://billing.example/{n}/{{{{ region }}}}"}}
  - shell: report --customer "$CUSTOMER" | gzip > {n}.gz
    env: {{CUSTOMER: "{{{{ customer }}}}"}}
"""


def show(what, cost):
    print(f"{what:<58}{cost}", flush=True)


def timed(work, cpu=time.process_time):
    began, spent = time.perf_counter(), cpu()
    work()
    return Cost(time.perf_counter() - began, cpu() - spent)


def write_files(folder, count):
    for n in range(count):
        file = folder / f"team-{n % 50}" / f"report-{n}.yaml"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(WORKFLOW.format(n=n, minute=n % 60, hour=n // 60 % 24, zone=ZONES[n % len(ZONES)]))


def small(place, scale):
    (place.folder / "a.yaml").write_text("id: hello\ntriggers: [{cron: '@daily'}]\nsteps: [{shell: echo hello}]\n")
    (place.folder / "crontab").write_text("0 3 * * * backup\n")
    show("list, creating the database", place.command("list"))
    for line in (
        *("list", "apply a.yaml", "run hello --wait", "run hello", "runs", "logs 1", "why hello"),
        *("export", "forecast", "import crontab crontab", "backup copy"),
    ):
        show(line, place.command(*line.split()))
    app = Tickwork(place.url, name="wide")
    app.enqueue("hello")
    show("Python: 1,000 single enqueues", timed(lambda: [app.enqueue("hello", {"n": n}) for n in range(1000)]))


def files(place, scale):
    count = round(5000 * scale)
    write_files(place.folder / "flows", count)
    place.command("list")
    show(f"apply {count:,} files, new", place.command("apply", "flows"))
    show("  unchanged", place.command("apply", "flows"))
    changed = place.folder / "flows/team-0/report-0.yaml"
    changed.write_text(changed.read_text().replace("10m", "11m"))
    show("  one changed", place.command("apply", "flows", "--prune"))
    for line in ("list", "list --json", "export", "forecast --week --slots 16"):
        show(f"  {line}", place.command(*line.split()))
    caller = place.caller()
    # Nothing here may run: the steps name a host and a program that do not exist.
    with place.node("serve", "flows", "--slots", 0) as node:
        show("  serve, until it is up", node.start)
        client = Client(node.port, create_token(caller, "wide", Role.OPERATOR).token)

        def served(work):
            return timed(work, lambda: cpu_seconds(node.pid))

        def edit():
            changed.write_text(changed.read_text().replace("11m", "12m"))
            while not query(caller, "SELECT 1 FROM versions WHERE number = 3"):
                time.sleep(0.05)

        show("  serve, until it has applied an edit", served(edit))
        show("  HTTP: a page of 1,000 workflows", served(lambda: client.time(f"{V1}/workflows?limit=1000")))
        show("  HTTP: export", served(lambda: client.time(f"{V1}/export")))
        start = f"{V1}/workflows/report-1/runs"
        show("  HTTP: 500 single starts", served(lambda: [client.time(start, "POST") for _ in range(500)]))
    lines = (f"{n % 60} {n // 60 % 24} * * * /usr/local/bin/job-{n} >> /var/log/{n}.log 2>&1\n" for n in range(count))
    (place.folder / "crontab").write_text("".join(lines))
    show(f"import crontab of {count:,} lines", place.command("import", "crontab", "crontab"))


def history(place, scale):
    count, caller, now = round(100_000 * scale), place.caller(), datetime.now(UTC)
    build_history(caller, 1000, count)
    show(f"runs --all of {count:,}", place.command("runs", "--all"))
    show("  --json", place.command("runs", "--all", "--json"))
    show("  why, a week ago", place.command("why", workflow_name(0), "--at", f"{now - timedelta(7):%Y-%m-%d}"))
    show("  backup", place.command("backup", "copy"))
    show("  restore", Place(place.folder / "restored").command("restore", place.folder / "copy"))
    janitor = Janitor(caller.database, 1, 100_000, [])

    def prune():
        while (pause := janitor.step()) < ROUND_SECONDS:
            time.sleep(pause)

    show("  pruning them all", timed(prune))
    assert not query(caller, "SELECT 1 FROM runs LIMIT 1")
    create_workflow(caller, {"id": "minutely", "triggers": [{"cron": "* * * * *"}], "steps": [{"text": "x"}]})
    due_times = count // 20
    span = "--from", (now - timedelta(minutes=due_times)).isoformat(), "--to", now.isoformat()
    show(f"backfill of {due_times:,} due times", place.command("backfill", "minutely", *span))
    show("  queue --all", place.command("queue", "--all"))
    show("  why", place.command("why", "minutely"))
    show("  working them off, one after another", _drained(place, caller))


def _drained(place, caller):
    with place.node("worker") as node:
        return timed(lambda: wait_until_drained(caller), lambda: cpu_seconds(node.pid))


def big_runs(place, scale):
    caller, lines, items = place.caller(), round(50_000_000 * scale), round(100_000 * scale)
    create_workflow(caller, {"id": "loud", "steps": [{"shell": f"seq {lines}"}]})
    with place.node("worker") as node:
        cpu = cpu_seconds(node.pid)
        show(f"logs -f of a run that writes {lines:,} lines", place.command("logs", "-f", start_run(caller, "loud").id))
        print(f"  the worker: CPU {cpu_seconds(node.pid) - cpu:.2f} s, {memory(node.pid)}")
    listing = {"id": "list", "shell": f'echo "[$(seq -s, {items})]"', "parse": "json"}
    each = {"text": "item {{ item }}", "for_each": "steps.list.result"}
    create_workflow(caller, {"id": "items", "steps": [listing, each]})
    show(f"run --wait of a step with {items:,} items", place.command("run", "items", "--wait"))
    show("  show", place.command("show", 2))


def distinct(place, scale):
    count = round(10_000 * scale)

    def as_files(folder, cron):
        for n in range(count):
            triggers = f'triggers: [{{cron: "{cron}", timezone: UTC}}]'
            (folder / f"{n}.yaml").write_text(f'id: job-{n}\n{triggers}\nsteps: [{{text: "{n}: {{{{ run.id }}}}"}}]\n')
        return [folder]

    def as_tasks(folder, cron):
        task = "@app.task(cron='{cron}', timezone='UTC')\ndef job_{n}(run):\n    return {n}\n"
        head = "from tickwork import Tickwork\napp = Tickwork(name='many')\n"
        (folder / "many.py").write_text(head + "".join(task.format(cron=cron, n=n) for n in range(count)))
        return ["--app", "many:app"]

    for what, write in (("YAML workflows", as_files), ("@app.tasks", as_tasks)):
        own = Place(place.folder / write.__name__)
        caller, due = own.caller(), math.ceil(time.time() + LEAD_SECONDS)
        with own.node("serve", *write(own.folder, time.strftime("%S %M %H * * *", time.gmtime(due)))) as node:
            show(f"serve {count:,} distinct {what}, until it is up", node.start)
            assert time.time() < due - 0.5, "it was not up by the due time"
            time.sleep(due - time.time() - 0.1)
            cpu = cpu_seconds(node.pid)
            time.sleep(0.5)
            wait_until_drained(caller)
            [(started, last)] = query(caller, "SELECT count(started_at), max(started_at) FROM runs")
            assert started == count
            show("  all due in one second, to the last start", Cost(last / 1000 - due, cpu_seconds(node.pid) - cpu))
            print(f"  memory, with children: {memory(node.pid)}")


PARTS = {part.__name__: part for part in (small, files, history, big_runs, distinct)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; default: all")
    parser.add_argument("--scale", type=float, default=1)
    arguments = parser.parse_args()
    for name in arguments.parts or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[name](Place(scratch), arguments.scale)

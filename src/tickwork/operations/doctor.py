"""Looks an installation over from this machine. It takes no caller, since the database may be what is wrong."""

import asyncio
import shutil
import time
import zoneinfo
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal

import tzdata  # type: ignore[import-untyped]

from tickwork.model.durations import format_duration
from tickwork.model.errors import TickworkError
from tickwork.model.lanes import MACHINE, labels_of, needs_handlers, tags_of
from tickwork.model.nodes import StoredNode
from tickwork.network.mail import MAIL_IS_OFF, mail_server, probe_mail_server
from tickwork.operations.backups import key_place, key_problem
from tickwork.operations.installation import Installation
from tickwork.operations.views import View
from tickwork.schedules.errors import ScheduleError
from tickwork.schedules.zones import machine_zone_name
from tickwork.store import health
from tickwork.store.copying import is_empty
from tickwork.store.nodes import live_nodes, nodes_with_tasks, tasks_needed
from tickwork.store.transaction import Transaction
from tickwork.store.workspaces import DEFAULT_WORKSPACE

Status = Literal["ok", "warning", "failed"]
Findings = Iterator[tuple[Status, str]]

MAX_SKEW_MS = 2000
MIN_FREE_BYTES = 200 * 1024 * 1024
MAIL_SECONDS = 10.0
MAX_NAMED = 10


class Finding(View):
    check: str
    status: Status
    text: str


def examine(installation: Installation) -> list[Finding]:
    found = _ask("database", _database, installation)
    checks = _OF_THE_MACHINE if found[0].status == "failed" else _OF_THE_MACHINE | _OF_THE_DATA
    return found + [finding for name, check in checks.items() for finding in _ask(name, check, installation)]


def _ask(name: str, check: Callable[[Installation], Findings], installation: Installation) -> list[Finding]:
    try:
        return [Finding(check=name, status=status, text=text) for status, text in check(installation)]
    except (TickworkError, ScheduleError, OSError) as error:
        return [Finding(check=name, status="failed", text=str(error))]


def _database(installation: Installation) -> Findings:
    database = installation.database
    with database.read() as tx:
        engine = health.inspect_engine(tx)
        is_new = not engine.damage and is_empty(tx)
    if engine.damage:
        yield "failed", f"{database.description} is damaged, so restore a backup: {engine.damage}"
        return
    yield "ok", f"{database.description}, {engine.version}"
    if is_new:
        yield "warning", "it is empty: if it should not be, give the service's user and TICKWORK_DB"
    if engine.unsafe_settings:
        yield "failed", f"a crash can lose or repeat runs: {', '.join(engine.unsafe_settings)}"
    if (file := database.backend.file) and (free := shutil.disk_usage(file).free) < MIN_FREE_BYTES:
        yield "warning", f"its disk has only {free // 2**20} MiB free"


def _clock(installation: Installation) -> Findings:
    with installation.database.read() as tx:
        ahead = round(time.time() * 1000) - installation.database.clock.now()
        heard_at = max((node.seen_at for node in live_nodes(tx)), default=0)
        now = installation.database.clock.now()
    if heard_at - now > MAX_SKEW_MS:
        yield "failed", f"the clock has stepped back: a node was heard {format_duration((heard_at - now) / 1000)} ahead"
    elif abs(ahead) > MAX_SKEW_MS:
        way = f"{format_duration(abs(ahead) / 1000)} {'ahead of' if ahead > 0 else 'behind'}"
        yield "warning", f"this machine is {way} the database, whose time schedules follow"
    else:
        yield "ok", "this machine agrees with the database"


def _zones(installation: Installation) -> Findings:
    # Python reads the system's zone files where there are any.
    system = next((Path(each) for each in zoneinfo.TZPATH if Path(each, "UTC").exists()), None)
    version = tzdata.IANA_VERSION if system is None else _system_zone_version(system)
    about = f"zone data {version or 'of unknown age'} from {system or 'the tzdata package'}"
    here = machine_zone_name()
    if version and (version < tzdata.IANA_VERSION or int(version[:4]) < time.gmtime().tm_year - 2):
        yield "warning", f"{about} is out of date: update tzdata, or schedules miss changes to daylight saving"
    else:
        yield "ok", f"this machine is in {here}, with {about}"


def _system_zone_version(folder: Path) -> str | None:
    for file in filter(Path.exists, (folder / "tzdata.zi", folder / "+VERSION")):
        version = file.read_text().partition("\n")[0].removeprefix("# version ")
        return version if version[:4].isdigit() else None
    return None


def _mail(installation: Installation) -> Findings:
    if (server := mail_server(installation.settings)) is None:
        yield "warning", MAIL_IS_OFF
        return
    asyncio.run(probe_mail_server(server, MAIL_SECONDS))
    yield "ok", f"{server.host}:{server.port} answers{' and accepts the password' if server.username else ''}"


def _key(installation: Installation) -> Findings:
    file = installation.vault.keys.file
    if problem := key_problem(installation):
        yield "failed", problem
    elif file and not file.exists():
        yield "ok", f"none is needed yet; it will be made in {file}"
    elif file and file.stat().st_mode & 0o007:
        yield "warning", f"other users can read the key: chmod 600 {file}"
    else:
        yield "ok", f"in {key_place(installation)}"


def _scheduler(installation: Installation) -> Findings:
    with installation.database.read() as tx:
        up = [node.name for node in live_nodes(tx) if node.fires_schedules]
        needed, (paused, held) = health.has_running_triggers(tx), health.stilled_by_restore(tx)
    if up:
        yield "ok", f"up: {_some(up)}"
    else:
        yield "failed" if needed else "warning", "none is up, so no trigger fires: start `tickwork serve`"
    if paused or held:
        yield "warning", f"waiting for `tickwork restore --resume`: workflows {paused:,}, runs {held:,}"


def _workers(installation: Installation) -> Findings:
    unserved = defaultdict(list)
    with installation.database.read() as tx:
        workers = [node for node in live_nodes(tx) if node.serves("")]
        for demand in health.demands(tx):
            if lack := _lack(tx, demand, workers):
                unserved[lack].append(_named(demand.workspace, demand.workflow))
    for lack, names in unserved.items():
        yield "failed", f"no worker {lack}, for {_some(names)}"
    if workers and not unserved:
        yield "ok", f"{len(workers)} up, with every label and task that is needed"
    elif not unserved:
        yield "warning", "none is up"


def _lack(tx: Transaction, demand: health.Demand, workers: Sequence[StoredNode]) -> str | None:
    able = {node.id for node in workers if node.serves(demand.lane)}
    tasks = sorted(tasks_needed(tx, demand.version_id)) if needs_handlers(demand.lane) else []
    if able and (not tasks or able & nodes_with_tasks(tx, demand.workspace_id, tasks)):
        return None
    needs = [f"is on {tag.removeprefix(MACHINE)}" for tag in tags_of(demand.lane) if tag.startswith(MACHINE)]
    needs += [f"has the label {label}" for label in labels_of(demand.lane)]
    return " and ".join([*needs, *(f"has loaded the task {task}" for task in tasks)]) or "is up"


def _triggers(installation: Installation) -> Findings:
    with installation.database.read() as tx:
        sick = health.sick_triggers(tx)
    for each in sick[:MAX_NAMED]:
        yield "failed", f"{_named(each.workspace, each.workflow)}/{each.trigger}: {each.problem}"
    if len(sick) > MAX_NAMED:
        yield "failed", f"and {len(sick) - MAX_NAMED:,} more"
    if not sick:
        yield "ok", "none is in trouble"


def _named(workspace: str, workflow: str) -> str:
    return workflow if workspace == DEFAULT_WORKSPACE else f"{workspace}:{workflow}"


def _some(names: Sequence[str]) -> str:
    names = list(dict.fromkeys(names))
    return ", ".join(names[:MAX_NAMED]) + (f" and {len(names) - MAX_NAMED:,} more" if names[MAX_NAMED:] else "")


_OF_THE_MACHINE = {"zones": _zones, "mail": _mail}
_OF_THE_DATA = {"clock": _clock, "key": _key, "scheduler": _scheduler, "workers": _workers, "triggers": _triggers}

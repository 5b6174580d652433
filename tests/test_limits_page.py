"""docs/limits.md against the constants that it states."""

import re
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "src" / "tickwork"
STATED = re.findall(r"(\d[\d,]*)(?: (\w+))?<!-- ([\w.]+) -->", PAGE := (ROOT / "docs" / "limits.md").read_text())
UNITS = {"": 1, "KiB": 2**10, "MiB": 2**20}
MILLISECONDS = {"millisecond": 1, "second": 1000, "minute": 60_000, "hour": 3_600_000, "day": 86_400_000}

# Nobody can run into these: they pace a loop, size a cache, shorten a summary, or repeat a limit that is stated.
NOT_LIMITS = {
    "cli.log_stream.MAX_WAITING_BATCHES",
    "cli.runs.MAX_NOTE_CHARACTERS",
    "cli.serving.MAX_SLOTS",
    "engine.alerts.heartbeat.MAX_LATENESS_MS",
    "engine.alerts.heartbeat.MAX_SILENCE_MS",
    "engine.alerts.waits.MAX_NAMED_HOLDERS",
    "engine.alerts.watcher.MAX_CACHED_VERSIONS",
    "engine.liveness.MAX_BEAT_SECONDS",
    "engine.polling.poll.MAX_BACKLOG",
    "engine.programs.MAX_CACHED_PROGRAMS",
    "engine.turns.MAX_SLEEP_SECONDS",
    "model.concurrency.MAX_GATE_CHARACTERS",
    "model.firing.MAX_DUE_TIMES_PER_TURN",
    "operations.applying.MAX_PROBLEMS_SHOWN",
    "operations.calendars_editing.MAX_MOVES_SHOWN",
    "operations.doctor.MAX_NAMED",
    "operations.doctor.MAX_SKEW_MS",
    "operations.editing.MAX_VERSION",
    "operations.finding.MAX_ID",
    "operations.overview.MAX_HOURS",
    "operations.overview.MAX_LISTED",
    "operations.overview.MAX_TITLES",
    "operations.run_views.MAX_FAILED_BATCHES_SHOWN",
    "recording.switching.MAX_BACK_OFF_MS",
    "sources.mail.items.MAX_HEADER_BYTES",
    "sources.mail.items.MAX_MAIL_BYTES",
    "steps.celery.MAX_LOOK_SECONDS",
    "store.history.MAX_COUNTED_PLACE",
    "web.messages.MAX_RECOGNISED_CHARACTERS",
    "web.pages.tasks.MAX_PAGE",
    "web.pages.triggers.MAX_CARRIED_CHARACTERS",
    "web.visit.MAX_FLASH_CHARACTERS",
}


def test_each_figure_is_its_constants():
    assert len(STATED) == len(re.findall(r"<!-- [\w.]+ -->", PAGE))
    for figure, unit, path in STATED:
        module, _, name = path.rpartition(".")
        stated = int(figure.replace(",", ""))
        if name.endswith(("_MS", "_SECONDS")):
            stated *= MILLISECONDS[unit.removesuffix("s")] / (1 if name.endswith("_MS") else 1000)
        else:
            stated *= UNITS[unit]
        assert getattr(import_module(f"tickwork.{module}"), name) == pytest.approx(stated, rel=1e-12), path


def test_every_maximum_is_on_the_page():
    stated = {path for _, _, path in STATED}
    absent = [
        path
        for file in SOURCE.rglob("*.py")
        for name in re.findall(r"^(MAX_\w+) =", file.read_text(), re.MULTILINE)
        if (path := ".".join((*file.relative_to(SOURCE).with_suffix("").parts, name))) not in stated | NOT_LIMITS
    ]
    assert absent == []

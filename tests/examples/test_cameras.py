"""The guide's commands as they are written, against a real MediaMTX."""

import shlex
from pathlib import Path

import pytest

from tests.support.mediamtx import MediaMtx
from tests.support.recording import cycle, logs, states
from tests.support.waiting import wait_until
from tickwork.operations.workflows import reset_workflow

EXAMPLE = Path(__file__).parents[2] / "examples" / "cameras"
HOUR = 3600


@pytest.mark.one_database
def test_the_site_records_every_camera_while_closed_and_the_lobby_always(rig, tickwork, tmp_path, monkeypatch):
    monkeypatch.chdir(EXAMPLE)
    with MediaMtx(tmp_path) as mediamtx:
        mediamtx.feed("lobby")
        for line in (EXAMPLE / "README.md").read_text().replace("http://127.0.0.1:9997", mediamtx.url).splitlines():
            if line.startswith("tickwork ") and line != "tickwork serve":
                finished = tickwork(*shlex.split(line)[1:])
                assert finished.code == 0, finished.err
        # The commands went by the real clock.
        reset_workflow(rig.caller, "video-project")
        node, wanted = rig.node(), []
        # In Tokyo: Monday 18:00, Monday 20:00, Tuesday 09:00, Saturday 12:00 and Monday 03:00.
        for seconds in (1, 2 * HOUR, 13 * HOUR, 99 * HOUR, 39 * HOUR):
            cycle(rig, node, seconds)
            assert states(rig)["lobby"] == ("recording", "recording")
            entries = mediamtx.get("/v3/config/paths/list")["items"]
            wanted.append(sorted(entry["name"] for entry in entries if entry["record"]))
        everything = ["gate/north", "lobby", "yard"]
        assert wanted == [["lobby"], everything, ["lobby"], everything, everything]
        # No error; only the caution, since this MediaMTX has its default of one day.
        assert logs(rig) == ["nvr: deletes recordings after 1d; its recordDeleteAfter: 0s would keep them"]
        wait_until(lambda: any(mediamtx.files().values()))

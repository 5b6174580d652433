from pathlib import PurePath

import pytest

from tests.support.mediamtx import MediaMtx
from tests.support.recording import add_plan, add_recorder, channels, cycle, logs, states
from tests.support.waiting import wait_until
from tests.support.web_server import Answer, WebServer

pytestmark = pytest.mark.one_database


def actual(rig):
    return {stream: state for stream, (_, state) in states(rig).items()}


def watch(mediamtx, stream):
    """Let about half a second of video arrive."""
    received = mediamtx.received(stream)
    wait_until(lambda: mediamtx.received(stream) > received + 10_000)


def test_mediamtx_writes_files_inside_the_window_and_none_after_it(rig, tmp_path):
    live = ["listed", "gate/north", "yard"]
    with MediaMtx(tmp_path) as mediamtx:
        mediamtx.feed(*live)
        add_recorder(rig, "nvr", mediamtx.url, kind="mediamtx")
        add_plan(rig, "minute", "MON 09:01-09:02", nvr=[*live, "unplugged"])
        cycle(rig, node := rig.node(), 59)
        watch(mediamtx, "yard")
        assert mediamtx.files() == {}

        cycle(rig, node)
        assert actual(rig) == dict.fromkeys(live, "recording") | {"unplugged": "no_signal"}
        # Each is in the folder of the entry that covered it, and no camera was cut off.
        folders = {"listed/listed", "gates/gate/north", "others/yard"}
        wait_until(lambda: {str(PurePath(file).parent) for file, size in mediamtx.files().items() if size} == folders)

        cycle(rig, node, 60)
        assert (set(actual(rig).values()), logs(rig)) == ({"stopped"}, [])
        watch(mediamtx, "yard")
        files = mediamtx.files()
        watch(mediamtx, "yard")
        assert mediamtx.files() == files


def test_a_mediamtx_that_has_restarted_is_switched_on_again(rig, tmp_path):
    with MediaMtx(tmp_path) as mediamtx:
        add_recorder(rig, "nvr", mediamtx.url, kind="mediamtx")
        add_plan(rig, "minute", "MON 09:00-09:01", nvr=["listed", "yard"])
        cycle(rig, node := rig.node())
        for seconds, recording in ((10, ["listed", "yard"]), (60, [])):
            mediamtx.stop()
            mediamtx.start()
            cycle(rig, node, seconds)
            entries = mediamtx.get("/v3/config/paths/list")["items"]
            assert [entry["name"] for entry in entries if entry["record"]] == recording
        assert (set(actual(rig).values()), logs(rig)) == ({"stopped"}, [])


class ZlMediaKit(WebServer):
    """Follows the record calls of ZLMediaKit's API, which always answers 200."""

    def __init__(self, *live):
        super().__init__()
        self.live, self.recording = set(live), set()
        self.route("*", lambda request: Answer(json=self.act(request.path, request.form)))

    def act(self, path, form):
        stream = f"{form['app']}/{form['stream']}"
        if form["secret"] != "s3cret-of-zlm":
            return {"code": -100, "msg": f"Incorrect secret {form['secret']}"}
        if (form["type"], form["vhost"]) != ("1", "__defaultVhost__"):
            return {"code": -300, "msg": "Required parameter missed"}
        if stream not in self.live:
            return {"code": -500, "msg": "can not find the stream"}
        if path == "/index/api/isRecording":
            return {"code": 0, "status": stream in self.recording}
        {"/index/api/startRecord": self.recording.add, "/index/api/stopRecord": self.recording.discard}[path](stream)
        return {"code": 0, "result": True}


def test_zlmediakit_is_switched_and_a_stream_that_reconnects_is_started_again(rig):
    with ZlMediaKit("live/door", "rtp/3402") as server:
        add_recorder(rig, "zlm", server.url(), "s3cret-of-zlm", kind="zlmediakit")
        add_plan(rig, "minute", "MON 09:00-09:01", zlm=["door", "rtp/3402", "live/late"])
        cycle(rig, node := rig.node())
        assert actual(rig) == {"door": "recording", "rtp/3402": "recording", "live/late": "no_signal"}
        server.live.add("live/late")
        server.recording.remove("live/door")
        cycle(rig, node, 10)
        assert (server.recording, set(actual(rig).values())) == (server.live, {"recording"})
        server.live.remove("live/late")
        server.recording.remove("live/late")
        cycle(rig, node, 50)
        assert (server.recording, set(actual(rig).values())) == (set(), {"stopped"})


def test_a_wrong_secret_is_an_error_despite_the_200_and_is_not_repeated(rig):
    with ZlMediaKit("live/door") as server:
        add_recorder(rig, "zlm", server.url(), "wrong-secret", kind="zlmediakit")
        add_plan(rig, "all", "MON", zlm=["door"])
        cycle(rig, rig.node())
    assert "Incorrect secret ***" in logs(rig)[0]
    assert "wrong-secret" not in f"{logs(rig)} {channels(rig)} {rig.runs()}"


def test_a_mediamtx_that_will_delete_its_recordings_is_logged_once(rig, tmp_path):
    with MediaMtx(tmp_path) as mediamtx:
        add_recorder(rig, "nvr", mediamtx.url, kind="mediamtx")
        add_plan(rig, "day", "MON", nvr=["listed", "yard", "gate/kept"])
        node = rig.node()
        for seconds in (1, 10, 10):
            cycle(rig, node, seconds)
    [line] = logs(rig)
    assert "nvr: deletes recordings after 1d" in str(line)

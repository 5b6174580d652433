"""A real MediaMTX on loopback, with only its API and RTSP over TCP listening, and ffmpeg as a camera."""

import json
import shutil
import subprocess
import urllib.request

import pytest

from tests.support.waiting import free_port, wait_until

_CONFIGURATION = """
api: true
apiAddress: 127.0.0.1:{api_port}
rtsp: true
rtspTransports: [tcp]
rtspAddress: 127.0.0.1:{rtsp_port}
rtmp: false
hls: false
webrtc: false
srt: false
metrics: false
pprof: false
playback: false
paths:
  listed:
    recordPath: {folder}/listed/%path/%Y-%m-%d_%H-%M-%S-%f
    recordPartDuration: 100ms
  "~^gate/":
    recordDeleteAfter: 0s
    recordPath: {folder}/gates/%path/%Y-%m-%d_%H-%M-%S-%f
    recordPartDuration: 100ms
  all_others:
    recordPath: {folder}/others/%path/%Y-%m-%d_%H-%M-%S-%f
    recordPartDuration: 100ms
"""


class MediaMtx:
    def __init__(self, folder):
        for program, source in (("mediamtx", "conda-forge"), ("ffmpeg", "Debian")):
            if not shutil.which(program):
                pytest.skip(f"needs {program} on PATH ({source}: {program})")
        self.folder = folder / "mediamtx"
        self.folder.mkdir()
        self._api_port, self._rtsp_port = free_port(), free_port()
        self.url = f"http://127.0.0.1:{self._api_port}"
        configuration = _CONFIGURATION.format(api_port=self._api_port, rtsp_port=self._rtsp_port, folder=self.folder)
        (self.folder / "mediamtx.yml").write_text(configuration)
        self._processes = []

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        server = self._spawn("mediamtx", "mediamtx.yml")
        wait_until(lambda: "[API] listener opened" in self._log() or server.poll() is not None)
        assert server.poll() is None, self._log()

    def stop(self):
        while self._processes:
            process = self._processes.pop()
            process.kill()
            process.wait()

    def feed(self, *streams):
        picture = ["-re", "-f", "lavfi", "-i", "testsrc=size=64x48:rate=20"]
        encoding = ["-c:v", "libx264", "-preset", "ultrafast", "-tune", "zerolatency", "-g", "2", "-pix_fmt", "yuv420p"]
        sending = [*encoding, "-f", "rtsp", "-rtsp_transport", "tcp"]
        outputs = [word for stream in streams for word in (*sending, f"rtsp://127.0.0.1:{self._rtsp_port}/{stream}")]
        self._spawn("ffmpeg", "-loglevel", "error", *picture, *outputs)
        wait_until(lambda: all(self.received(stream) for stream in streams))

    def received(self, stream):
        """Bytes from the camera, since it last connected."""
        return sum(path["bytesReceived"] for path in self.get("/v3/paths/list")["items"] if path["name"] == stream)

    def get(self, path):
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(self.url + path) as reply:
            return json.load(reply)

    def files(self):
        return {str(path.relative_to(self.folder)): path.stat().st_size for path in self.folder.rglob("*.mp4")}

    def _spawn(self, *command):
        with (self.folder / f"{command[0]}.log").open("wb") as log:
            process = subprocess.Popen(command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        self._processes.append(process)
        return process

    def _log(self):
        return (self.folder / "mediamtx.log").read_text()

"""Build the wheel, install it into an empty environment outside the checkout, and use it as a newcomer would.

python -m scripts.check_wheel            # needs only the standard library and pip
python -m scripts.check_wheel PROGRAM    # try a `tickwork` that is already installed
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener
from zipfile import ZipFile

ROOT = Path(__file__).parents[1]
PATIENCE_SECONDS = 120


def require(holds: object, fault: str) -> None:
    if not holds:
        sys.exit(f"check_wheel: {fault}")


def install(folder: Path) -> Path:
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, ROOT], check=True)
    (wheel,) = folder.glob("*.whl")
    source = ROOT / "src"
    files = (path for path in (source / "tickwork").rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    with ZipFile(wheel) as archive:
        absent = {str(path.relative_to(source)) for path in files} - set(archive.namelist())
    require(not absent, f"the wheel lacks {', '.join(sorted(absent))}")
    venv.create(folder / "environment", symlinks=True)
    programs = folder / "environment" / "bin"
    options = ["--no-compile", "--constraint", str(ROOT / "constraints.txt")]
    subprocess.run([*pip, "--python", programs / "python", "install", *options, wheel], check=True)
    return programs / "tickwork"


def use(program: Path, folder: Path) -> None:
    env = {name: value for name, value in os.environ.items() if not name.startswith(("TICKWORK_", "PYTHON"))}
    env["TICKWORK_DB"] = f"sqlite:///{folder / 'tickwork.db'}"

    def tickwork(*arguments: str, status: int = 0) -> str:
        finished = subprocess.run([program, *arguments], cwd=folder, env=env, capture_output=True, text=True)
        require(finished.returncode == status, f"tickwork {' '.join(arguments)}: {finished.stderr}")
        return finished.stdout or finished.stderr

    tickwork("init")
    log = folder / "serve.log"
    with log.open("wb") as file:
        command = [str(program), "serve", "workflows", "--port", "0"]
        server = subprocess.Popen(command, cwd=folder, env=env, stdout=file, stderr=file)

    def wait_for(condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            require(server.poll() is None and time.monotonic() < deadline, f"serve said:\n{log.read_text()}")
            time.sleep(0.5)

    try:
        wait_for(lambda: "up on" in log.read_text())
        check_pages(re.findall(r"http://127\.0\.0\.1:\d+", log.read_text())[0])
        wait_for(lambda: json.loads(tickwork("runs", "hello", "--state", "succeeded", "--json")))
    finally:
        server.terminate()
        server.wait()
    require(server.returncode == 0 and "Traceback" not in log.read_text(), f"serve said:\n{log.read_text()}")
    advice = tickwork("list", "--db", f"postgresql:///none?host={folder}", status=2)
    require("[postgresql]" in advice, f"a missing extra is not explained: {advice}")
    print(f"The starter folder ran, and the pages are whole. Without an extra it says:\n{advice}", end="")


def check_pages(address: str) -> None:
    def get(path: str, language: str = "en") -> str:
        request = Request(address + path, headers={"Accept-Language": language})
        with build_opener(ProxyHandler({})).open(request, timeout=PATIENCE_SECONDS) as reply:
            return str(reply.read().decode())

    for language, word in (("ja", "パスワード"), ("zh", "密码")):
        page = get("/sign-in", language)
        require(word in page, f"the sign-in page is not translated into {language}")
    static = re.findall(r'(?:href|src)="(/static/[^"]+)"', page)
    require(static and all(map(get, static)), "the sign-in page lacks its styles and scripts")
    require(json.loads(get("/openapi.json"))["paths"], "the API has no routes")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="tickwork-wheel-") as scratch:
        use(Path(sys.argv[1]).absolute() if sys.argv[1:] else install(Path(scratch)), Path(scratch))

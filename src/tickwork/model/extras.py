"""What to tell someone whose installation lacks an extra.

Tickwork is on no package index, where its bare name could be anyone's. So the command names the place that this
copy came from, which the installer noted in `direct_url.json`.
"""

import json
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from tickwork.model.errors import SetupError


def missing_extra(extra: str, feature: str) -> SetupError:
    """`feature` is what the person asked for, such as "PostgreSQL"."""
    from importlib.metadata import distributions

    noted = next(filter(None, (each.read_text("direct_url.json") for each in distributions(name="tickwork"))), "{}")
    command = install_command(extra, json.loads(noted), Path(sys.prefix))
    return SetupError(f'{feature} needs the "{extra}" extra. {command}')


def install_command(extra: str, origin: dict[str, Any], environment: Path) -> str:
    import tomllib

    receipt = environment / "uv-receipt.toml"
    if receipt.exists():
        installer, extras, beside = _uv_tool(tomllib.loads(receipt.read_text("utf-8"))["tool"])
    elif find_spec("pip"):
        installer, extras, beside = [sys.executable, "-m", "pip", "install"], [], []
    else:
        installer, extras, beside = ["uv", "pip", "install", "--python", sys.executable], [], []
    wanted = f"[{','.join(sorted({*extras, extra}))}]"
    source = _source(origin, wanted)
    command = shlex.join([*installer, *(source or [f".{wanted}"]), *beside])
    return f"Run: {command}" if source else f"In a copy of Tickwork's source, run: {command}"


def _uv_tool(receipt: dict[str, Any]) -> tuple[list[str], list[str], list[str]]:
    """uv removes whatever the command leaves out, so it repeats the extras and packages that are there."""
    own, *others = receipt["requirements"]
    python = ["--python", receipt["python"]] if "python" in receipt else []
    beside = [word for other in others for word in _with(other)]
    return ["uv", "tool", "install", *python], own.get("extras", []), beside


def _with(requirement: dict[str, Any]) -> list[str]:
    extras = f"[{','.join(requirement['extras'])}]" if requirement.get("extras") else ""
    if "editable" in requirement:
        return ["--with-editable", requirement["editable"] + extras]
    name = requirement["name"] + extras
    if "git" in requirement:
        address = urlsplit(requirement["git"])
        revision = unquote(address.query.partition("=")[2])
        return ["--with", f"{name} @ git+{address._replace(query='').geturl()}{revision and '@' + revision}"]
    place = requirement.get("url") or requirement.get("path") or requirement.get("directory")
    return ["--with", f"{name} @ {place}" if place else name + requirement.get("specifier", "")]


def _source(origin: dict[str, Any], extras: str) -> list[str]:
    """Nothing if the place is unknown, or is a file or folder that has gone."""
    if not (url := origin.get("url")):
        return []
    if vcs := origin.get("vcs_info"):
        # pip 23 takes a URL with no host for a path.
        url = url.replace("file:///", "file://localhost/")
        # The commit, so that adding an extra is no upgrade.
        return [f"tickwork{extras} @ {vcs['vcs']}+{url}@{vcs['commit_id']}"]
    if not url.startswith("file:"):
        return [f"tickwork{extras} @ {url}"]
    if not (path := Path(unquote(urlsplit(url).path))).exists():
        return []
    return [*(["--editable"] if origin.get("dir_info", {}).get("editable") else []), f"{path}{extras}"]

"""Who a process runs as, where, and what it inherits."""

import os
import pwd
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tickwork.model.errors import StepError
from tickwork.model.template_tags import OPENING
from tickwork.model.templates import render
from tickwork.model.values import Json

SETTINGS_PREFIX = "TICKWORK_"


@dataclass(frozen=True, slots=True)
class Account:
    name: str
    uid: int
    gid: int
    home: str

    @property
    def env(self) -> dict[str, str]:
        return {"HOME": self.home, "LOGNAME": self.name, "USER": self.name}


def worker_account() -> Account:
    try:
        entry = pwd.getpwuid(os.geteuid())
    except KeyError:
        # Containers often run under a number that has no name.
        return Account(str(os.geteuid()), os.geteuid(), os.getegid(), os.environ.get("HOME", "/"))
    return Account(entry.pw_name, entry.pw_uid, entry.pw_gid, entry.pw_dir)


def other_account(user: str, allowed: bool) -> Account | None:
    """The account to switch to, or None when the worker already is that user."""
    try:
        entry = pwd.getpwnam(user)
    except KeyError:
        raise StepError(f'there is no user "{user}" on this machine') from None
    if entry.pw_uid == os.geteuid():
        return None
    if not allowed:
        raise StepError(f'the step must run as "{user}", but this worker was not started with --allow-user')
    if os.geteuid() != 0:
        raise StepError(f'the step must run as "{user}", but only a worker that runs as root can switch users')
    return Account(entry.pw_name, entry.pw_uid, entry.pw_gid, entry.pw_dir)


def inherited_env() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith(SETTINGS_PREFIX)}


def cron_env(account: Account) -> dict[str, str]:
    return {"SHELL": "/bin/sh", "PATH": "/usr/bin:/bin", **account.env}


def working_folder(cwd: str, folder: str | None, home: str, scope: Mapping[str, Json]) -> str:
    """A template stays inside the folder that is spelled out before it."""
    fixed, template = cwd, ""
    if opening := OPENING.search(cwd):
        split = cwd.rfind("/", 0, opening.start()) + 1
        fixed, template = cwd[:split], cwd[split:]
    if fixed == "~" or fixed.startswith("~/"):
        fixed = home + fixed[1:]
    base = Path(folder or "", os.path.expanduser(fixed))  # noqa: PTH111 (Path's raises on an unknown name)
    if not template:
        return str(base)
    rendered = render(template, scope)
    if "\0" in rendered or not (path := Path(os.path.realpath(base / rendered))).is_relative_to(base.resolve()):
        raise StepError(f'cwd: "{rendered}" is outside the folder {base.absolute()}')
    return str(path)

"""Reads a crontab as cron does. Each line is a job, a setting, a comment or a reported problem."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tickwork.definitions.reading import Problem
from tickwork.model.values import Json
from tickwork.schedules.cron import Cron
from tickwork.schedules.zones import zone

MAX_LINES = 10_000
# Each job gets its own copy of the settings above it.
MAX_COPIED_CHARACTERS = 2_000_000

_SETTING = re.compile(r"""(?P<quote>["']?)(?P<name>[^\s="']+)(?P=quote)\s*=\s*(?P<value>.*)""")
_JOB = re.compile(r"(?P<cron>@\S+|\S+(?:\s+\S+){4})(?:\s+(?P<rest>.*))?")
_USER = re.compile(r"(?P<user>\w[\w.@-]*\$?)(?:\s+(?P<rest>.*))?")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\ud800-\udfff]")
_NOT_PROSE = re.compile(r"(?:[\d*][\d*,/-]*\s+){2}[\d*]|@\w+\s|m(?:in|inute)?\s+h(?:our)?\s|\w+=|[.|*]\s*[-|*]", re.I)


@dataclass(frozen=True, slots=True)
class Job:
    line: int
    cron: str
    command: str
    stdin: str | None
    user: str | None
    env: Mapping[str, str]
    comment: tuple[str, ...]
    """The comment lines directly above."""

    @property
    def tz(self) -> str | None:
        return self.env.get("CRON_TZ") or None

    @property
    def at_boot(self) -> bool:
        return self.cron.lower() == "@reboot"

    def to_data(self) -> dict[str, Json]:
        return {name: getattr(self, name) for name in ("cron", "command", "stdin", "user", "tz", "env")}


@dataclass(frozen=True, slots=True)
class Crontab:
    path: Path
    jobs: list[Job] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def read_crontab(text: str, name: str | Path = "<text>", *, system: bool = False) -> Crontab:
    """With `system`, a user's name follows the schedule, as in /etc/crontab."""
    crontab = Crontab(Path(name))
    env: dict[str, str] = {}
    comment: tuple[str, ...] = ()
    lines = re.split(r"\r\n?|\n", text.rstrip("\r\n"), maxsplit=MAX_LINES)
    if len(lines) > MAX_LINES:
        return _refused(crontab.path, None, f"a crontab has at most {MAX_LINES:,} lines")
    copied = 0
    for number, raw in enumerate(lines, 1):
        line = raw.lstrip()
        if line.startswith("#"):
            words = line.strip("#=- \t")
            comment = (*comment[:20], words) if words and not _NOT_PROSE.match(words) else ()
            continue
        try:
            if control := _CONTROL.search(line):
                raise ValueError(f"the line holds the unprintable character U+{ord(control[0]):04X}")
            if setting := _SETTING.fullmatch(line):
                env[setting["name"]] = _unquoted(setting["value"].rstrip())
                if setting["name"] == "CRON_TZ" and env["CRON_TZ"]:
                    zone(env["CRON_TZ"])
            elif line:
                crontab.jobs.append(_read_job(line, number, dict(env), comment, system))
                copied += sum(len(f"{key}={value}") for key, value in env.items())
        except ValueError as error:
            crontab.problems.append(Problem(crontab.path, number, str(error)))
        if copied > MAX_COPIED_CHARACTERS:
            message = f"copied to each job, the settings take more than {MAX_COPIED_CHARACTERS:,} characters"
            return _refused(crontab.path, number, message)
        comment = ()
    return crontab


def _refused(path: Path, line: int | None, message: str) -> Crontab:
    return Crontab(path, problems=[Problem(path, line, message)])


def _unquoted(value: str) -> str:
    if not value.startswith(("'", '"')):
        return value
    if len(value) < 2 or value[-1] != value[0]:
        raise ValueError("a value that opens with a quote must end with it; cron allows no comment after a setting")
    return value[1:-1]


def _read_job(line: str, number: int, env: Mapping[str, str], comment: tuple[str, ...], system: bool) -> Job:
    if line.startswith("export "):
        raise ValueError('cron does not know "export"; write NAME=value')
    if not (parts := _JOB.fullmatch(line)):
        raise ValueError("expected five time fields and a command, or NAME=value")
    rest, user = parts["rest"] or "", None
    if system:
        if not (named := _USER.fullmatch(rest)):
            raise ValueError("expected a user's name after the schedule; for a user's own crontab, leave out --system")
        rest, user = named["rest"] or "", named["user"]
    command, *input_lines = _split_at_percent(rest)
    stdin = "\n".join(input_lines)
    stdin += "\n" if stdin and not stdin.endswith("\n") else ""
    job = Job(number, " ".join(parts["cron"].split()), command, stdin or None, user, env, comment)
    if not job.at_boot:
        Cron(job.cron, tz=job.tz or "UTC")
    if not command:
        raise ValueError(f'there is no command after the user "{user}"' if user else "there is no command")
    return job


def _split_at_percent(text: str) -> list[str]:
    pieces: list[list[str]] = [[]]
    for token in re.findall(r"\\.?|%|[^\\%]+", text):
        if token == "%":
            pieces.append([])
        else:
            pieces[-1].append("%" if token == r"\%" else token)
    return ["".join(piece) for piece in pieces]

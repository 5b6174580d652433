"""A crontab's jobs as workflows that behave as the jobs did under cron."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from tickwork.definitions.crontab import Crontab, Job
from tickwork.definitions.fields import check_address
from tickwork.definitions.reading import Problem
from tickwork.definitions.workflow import Workflow
from tickwork.model.errors import InvalidInputError
from tickwork.model.templates import is_template
from tickwork.model.values import Json

# Programs that only prepare for the one that does the work, and so make poor names.
_PRELUDES = frozenset({"[", "[[", "cd", "command", "test", "sleep", ".", "source", "export", "fi", "done"})
_WRAPPERS = frozenset({"if", "then", "else", "do", "nice", "ionice", "nohup", "env", "exec", "sudo", "sh", "bash"})


@dataclass(frozen=True, slots=True)
class Conversion:
    workflows: list[Workflow] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    """The lines that became no workflow."""
    notes: list[Problem] = field(default_factory=list)
    """Where a workflow will differ from its job until someone edits it."""


def convert_crontab(
    crontab: Crontab, *, labels: Sequence[str] = (), user: str | None = None, mail_to: Sequence[str] = ()
) -> Conversion:
    """`user` is whose crontab it is, where its lines do not say. `mail_to` stands for the machine's own mailboxes."""
    conversion = Conversion(problems=list(crontab.problems))
    uses: Counter[str] = Counter()
    noted: set[str] = set()
    for job in crontab.jobs:
        name = _name(job, job.user or user, labels)
        uses[name] += 1
        data = _workflow(job, name if uses[name] == 1 else f"{name}-{uses[name]}", job.user or user, labels, mail_to)
        try:
            conversion.workflows.append(Workflow.from_data(data))
        except InvalidInputError as error:
            conversion.problems.append(Problem(crontab.path, job.line, str(error)))
            continue
        for note in [*(() if mail_to else _mail_notes(job)), *_notes(job, job.user or user)]:
            if note not in noted:
                noted.add(note)
                conversion.notes.append(Problem(crontab.path, job.line, note))
    conversion.problems.sort(key=lambda problem: problem.line or 0)
    return conversion


def _workflow(
    job: Job, workflow_id: str, user: str | None, labels: Sequence[str], mail_to: Sequence[str]
) -> dict[str, Json]:
    schedule: dict[str, Json] = {"boot": True}
    if not job.at_boot:
        schedule = _given(cron=job.cron, timezone=job.tz, overlap="allow", catchup="none")
    step = _given(
        shell=job.command,
        interpreter=job.env.get("SHELL") or "/bin/sh",
        environment="cron",
        cwd=job.env.get("HOME") or "~",
        user=user,
        env={name: _as_is(value) for name, value in job.env.items()},
        stdin=job.stdin and _as_is(job.stdin),
        literal=is_template(job.command),
    )
    comment = "\n".join(job.comment)
    title = job.comment[0][:100] if job.comment else ""
    events = [] if job.env.get("MAILTO") == "" else ["output", "failure"]
    addresses, mailboxes = _recipients(job)
    if mailboxes or "MAILTO" not in job.env:
        addresses += [each for each in mail_to if each not in addresses]
    return _given(
        id=workflow_id,
        title=title,
        description=comment if comment != title else None,
        labels=list(labels),
        notify={"on": events, **_given(to=addresses)},
        triggers=[schedule],
        steps=[step],
    )


def _given(**values: Json) -> dict[str, Json]:
    return {key: value for key, value in values.items() if value}


def _as_is(text: str) -> Json:
    return {"literal": text} if is_template(text) else text


def _recipients(job: Job) -> tuple[list[str], list[str]]:
    """MAILTO's full addresses, and its other names."""
    addresses, others = [], []
    for name in re.findall(r"[^\s,]+", job.env.get("MAILTO", "")):
        try:
            addresses.append(check_address(name))
        except ValueError:
            others.append(name)
    return addresses, others


def _mail_notes(job: Job) -> list[str]:
    notes = [
        f'MAILTO names "{name}", which is no full mail address and gets no mail; import with --mail-to ADDRESS'
        for name in _recipients(job)[1]
    ]
    if "MAILTO" not in job.env:
        notes.append("without MAILTO, cron mailed output to the crontab's owner; import with --mail-to ADDRESS")
    return notes


def _notes(job: Job, user: str | None) -> list[str]:
    notes = []
    if user is None:
        notes.append("these jobs will run as the worker's user; if they are someone else's, import with --user NAME")
    else:
        notes.append("a step that names its user runs only on a worker started with --allow-user")
    if job.user is None and job.command.split()[0] in ("root", "www-data", "nobody"):
        notes.append("the command starts with a user's name; if this file has a user column, import with --system")
    if job.stdin and re.search(r"""\+["']?$""", job.command):
        notes.append(rf'as under cron, the command ends at the first "%": {job.command}; write \% to keep one')
    if re.search("[\xa0\u3000]", job.command):
        notes.append("the command holds a no-break or full-width space, which does not separate words in a shell")
    if "RANDOM_DELAY" in job.env:
        notes.append("RANDOM_DELAY delays nothing here; give the trigger a spread")
    return notes


def _name(job: Job, user: str | None, labels: Sequence[str]) -> str:
    """Depends on the job's own work alone, so that it outlives edits to its timing and to other lines."""
    work = json.dumps([user, job.command.strip(), job.stdin, sorted(labels)])
    return f"{_slug(job.command)}-{hashlib.sha256(work.encode()).hexdigest()[:6]}"


def _slug(command: str) -> str:
    for part in re.split(r"&&|\|\||[;|]", command[:2000].partition(" #")[0]):
        words = [word for word in part.strip("({ \t").split() if "=" not in word and word not in _WRAPPERS]
        if not words or words[0] in _PRELUDES:
            continue
        # The program, and the subcommand or script after it. Other arguments could be secrets.
        named = [word for word in words[:2] if re.fullmatch(r"(?:~/|\$\w+/)?[\w./-]+", word) and word[0] != "-"]
        stems = [re.sub(r"\.\w+$", "", word.rstrip("/").rpartition("/")[2]) for word in named]
        if slug := "-".join(re.findall(r"[a-z0-9]+", " ".join(stems).lower()))[:27].rstrip("-"):
            return slug
    return "job"

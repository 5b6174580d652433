"""The folder that a new user starts from."""

import re
from contextlib import suppress
from pathlib import Path

from tickwork.definitions.reading import MAX_FILE_BYTES, is_workflow_name
from tickwork.model.errors import InvalidInputError

SCHEMA_FILE = "workflow.schema.json"

_WORKFLOWS = {
    "hello.yaml": """\
# `tickwork serve` applies this file again whenever it is saved. `tickwork runs` shows what ran.
# To try it by hand: tickwork run hello --var name=Ana --wait
id: hello
title: Say hello every ten seconds
variables: {name: world}
triggers:
  - every: 10s
steps:
  - text: Hello, {{ name }}. It is {{ run.due_at | date("%H:%M:%S") }}.
""",
    "disk-space.yaml": """\
id: disk-space
title: Report the free disk space on weekday mornings
timeout: 1m
retries: 2
variables: {mount: /}
triggers:
  # In this machine's zone, unless you add `timezone`. `tickwork next "0 9 * * MON-FRI"` shows the times.
  - cron: "0 9 * * MON-FRI"
steps:
  - id: free
    # A script is never a template: data goes in by env.
    shell: df -Ph "$MOUNT" | awk 'NR == 2 { print $4 }'
    env: {MOUNT: "{{ mount }}"}
  - text: "{{ mount }} has {{ steps.free.result }} free."
""",
}


def write_starter(folder: Path) -> dict[Path, bool]:
    """For each file, whether it was written. Whatever has its name already is left alone."""
    from tickwork.definitions.schema import schema_text

    files = {name: f"# yaml-language-server: $schema={SCHEMA_FILE}\n{text}" for name, text in _WORKFLOWS.items()}
    files[SCHEMA_FILE] = schema_text()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return {folder / name: _create(folder / name, text) for name, text in files.items()}
    except OSError as error:
        reason = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise InvalidInputError(f"cannot write into the folder {folder}: {reason}") from None


def _create(path: Path, text: str) -> bool:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        return False
    return True


def holds_workflows(folder: Path) -> bool:
    """A glance at the files directly inside, which takes a broken workflow for one too."""
    with suppress(OSError):
        for path in folder.iterdir():
            if is_workflow_name(path.name) and path.is_file() and path.stat().st_size <= MAX_FILE_BYTES:
                text = path.read_text("utf-8-sig", errors="replace")
                if set(re.findall(r"(?m)^(id|steps):", text)) == {"id", "steps"}:
                    return True
    return False

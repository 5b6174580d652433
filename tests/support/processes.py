"""Looking at real processes from a test."""

from pathlib import Path


def is_alive(pid):
    """A zombie is not: PID 1 may never reap it."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False

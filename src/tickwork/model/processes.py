"""Telling for certain that a node's process is gone, which spares its runs the wait for a whole lease."""

import os
from functools import cache
from pathlib import Path

from tickwork.model.nodes import StoredNode


@cache
def process_space() -> str | None:
    """Names this boot of this machine and this container. None where the system does not say."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot}/{Path('/proc/self/ns/pid').readlink()}"
    except OSError:
        return None


def is_known_dead(node: StoredNode) -> bool:
    if node.process_space is None or node.process_space != process_space():
        return False
    try:
        os.kill(node.pid, 0)
        # A killed process that its parent has not collected yet is a zombie.
        return Path(f"/proc/{node.pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except ProcessLookupError:
        return True
    except OSError:
        return False

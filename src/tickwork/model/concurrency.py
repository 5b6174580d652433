"""A workflow's concurrency limit, and the gate that it puts a run in."""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import lru_cache

from tickwork.model.runs import Route, run_variables
from tickwork.model.templates import render_key
from tickwork.model.values import Variables, storable

MAX_GATE_CHARACTERS = 200


@dataclass(frozen=True, slots=True)
class Limit:
    limit: int
    key: str | None
    variables: Variables
    """The workflow's own, for the key's template."""

    def to_text(self) -> str:
        return json.dumps(asdict(self))


@lru_cache(maxsize=1024)
def _limit(text: str) -> Limit:
    return Limit(**json.loads(text))


def limit_gate(route: Route, variables: str | None, event: str | None) -> tuple[str | None, int | None]:
    """The gate and its capacity for a run with these variables. Raises StepError if the key cannot be rendered."""
    if route.concurrency is None:
        return None, None
    limit = _limit(route.concurrency)
    if limit.key is None:
        return f"#{route.workflow_id}", limit.limit
    key = storable(render_key(limit.key, run_variables(limit.variables, variables, event)))
    if len(key) > MAX_GATE_CHARACTERS:
        key = hashlib.sha256(key.encode()).hexdigest()
    return f"{route.workspace_id}:{key}", limit.limit


def gate_key(gate: str) -> str | None:
    """The key as its author knows it, or None for a workflow's own limit."""
    return None if gate.startswith("#") else gate.partition(":")[2]

"""Stored versions made ready to execute. A version never changes, so a node parses each once."""

import json
from collections.abc import Iterable
from functools import cached_property, lru_cache

from pydantic import TypeAdapter

from tickwork.definitions.overrides import tune_work
from tickwork.definitions.step_list import StepList
from tickwork.definitions.workflow import Workflow
from tickwork.model.durations import parse_duration
from tickwork.model.errors import HOST_ACCESS_WITHDRAWN, StepError
from tickwork.model.values import Json, Variables
from tickwork.model.workflows import StoredVersion
from tickwork.steps.base import Step
from tickwork.store.transaction import Transaction
from tickwork.store.workflows import named_versions

MAX_CACHED_PROGRAMS = 20_000

_STEPS: TypeAdapter[list[Step]] = TypeAdapter(StepList)


@lru_cache(maxsize=1024)
def _parse_steps(text: str) -> list[Step]:
    return _STEPS.validate_python(json.loads(text))


class Program:
    """Parsed as far as it is asked: whoever only names a run's workflow parses nothing."""

    def __init__(self, workspace: str, name: str, version: StoredVersion) -> None:
        self.workspace = workspace
        self.name = name
        self.version = version

    @cached_property
    def data(self) -> dict[str, Json]:
        """The definition as JSON, with an operator's timeout and batch settings."""
        data: dict[str, Json] = json.loads(self.version.definition)
        return tune_work(data, json.loads(self.version.overrides)) if self.version.overrides else data

    @cached_property
    def timeout(self) -> float | None:
        return parse_duration(self.data["timeout"]) if self.data.get("timeout") else None

    @cached_property
    def _variables(self) -> str | None:
        return json.dumps(self.data["variables"]) if self.data.get("variables") else None

    @cached_property
    def steps(self) -> list[Step]:
        try:
            steps = _parse_steps(json.dumps(self.data["steps"]))
        except ValueError as error:
            # Say, a kind of step from a package that this node lacks.
            raise StepError(f"this worker cannot read the workflow's steps: {error}") from None
        if not self.version.trusted and any(step.reaches_host for step in steps):
            raise StepError(HOST_ACCESS_WITHDRAWN)
        return steps

    @cached_property
    def workflow(self) -> Workflow:
        """The whole definition, which takes far longer to parse than running it needs."""
        return Workflow.from_data(self.data)

    def own_variables(self) -> Variables:
        """A copy, since a task that runs in this process may change what it is given."""
        return json.loads(self._variables) if self._variables else {}


class Programs:
    def __init__(self) -> None:
        self._cached: dict[int, Program] = {}

    def load(self, tx: Transaction, version_ids: Iterable[int]) -> dict[int, Program]:
        wanted, cached = set(version_ids), self._cached
        # Lent trust is the one thing about a version that can change.
        if missing := [each for each in wanted if each not in cached or cached[each].version.trust_is_lent]:
            if len(cached) > MAX_CACHED_PROGRAMS:
                cached = self._cached = {each: cached[each] for each in wanted if each in cached}
            for workspace, name, version in named_versions(tx, missing):
                if version.id not in cached or cached[version.id].version != version:
                    cached[version.id] = Program(workspace, name, version)
        return {each: cached[each] for each in wanted}

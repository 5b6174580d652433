"""A workflow while it is being edited. It travels with the form, and need not be valid until it is saved."""

import re
import secrets
import unicodedata
from dataclasses import dataclass, replace
from typing import NamedTuple

from tickwork.definitions.faults import keys_of
from tickwork.definitions.kinds import load_kind
from tickwork.definitions.step_list import step_class
from tickwork.definitions.workflow import Notify, Workflow
from tickwork.model.errors import InvalidInputError
from tickwork.model.values import Json
from tickwork.steps.base import Step
from tickwork.steps.registry import STEPS
from tickwork.web.controls import read_json
from tickwork.web.forms import Form
from tickwork.web.model_forms import Input, apply_form, inputs_of

_BASICS = ("title", "id", "description", "collaborators")
_ELSEWHERE = ("steps", "triggers")


class StepForm(NamedTuple):
    kind: str
    inputs: list[Input]


@dataclass(frozen=True, slots=True)
class Draft:
    data: dict[str, Json]
    is_new: bool

    @classmethod
    def sent_with(cls, form: Form, is_new: bool) -> "Draft":
        data = read_json(form.exact("draft"), "draft")
        has_steps = isinstance(data, dict) and isinstance(data.get("steps"), list)
        if not (has_steps and isinstance(data.get("notify", {}), dict)):
            raise InvalidInputError("the form came without its draft; load the page again")
        return cls(data, is_new)

    def basics(self) -> list[Input]:
        return inputs_of(Workflow, self.data, "workflow", only=[key for key in _BASICS if self.is_new or key != "id"])

    def options(self) -> list[Input]:
        keys = [key for key in keys_of(Workflow) if key not in (*_BASICS, *_ELSEWHERE)]
        # Shown as it acts: with the events that count when none are named, and a bare limit as the number that it is.
        notify = Notify().model_dump(include={"on"}) | (self.data.get("notify") or {})
        inputs = inputs_of(Workflow, self.data | {"notify": notify}, "workflow", only=keys)
        return [
            replace(each, control="number", placeholder="") if each.name == "concurrency" else each for each in inputs
        ]

    def steps(self) -> list[StepForm]:
        return [_step_form(step, f"steps[{index}]") for index, step in enumerate(self.data["steps"])]

    def edited(self, form: Form) -> "Draft":
        data = apply_form([*self.basics(), *self.options()], form, self.data)
        data["steps"] = [
            apply_form(each.inputs, form, step) for each, step in zip(self.steps(), data["steps"], strict=True)
        ]
        return replace(self, data=data)

    def rearranged(self, command: str) -> "Draft":
        """By `add KIND`, `remove N`, `up N` or `down N`."""
        verb, _, what = command.partition(" ")
        steps = list(self.data["steps"])
        if verb == "add" and what in STEPS:
            steps.append({load_kind(STEPS, what).kind: None})
        elif what in map(str, range(len(steps))):
            moved = steps.pop(int(what))
            if verb != "remove":
                steps.insert(max(0, int(what) + (-1 if verb == "up" else 1)), moved)
        return replace(self, data=self.data | {"steps": steps})

    def with_id(self) -> dict[str, Json]:
        """One that was left empty is made from the title."""
        title = unicodedata.normalize("NFKC", str(self.data.get("title") or "")).lower()
        made = "-".join(re.findall("[a-z0-9]+", title))[:40] if title.isascii() else ""
        rest = {key: value for key, value in self.data.items() if key != "id"}
        return {"id": self.data.get("id") or made or f"workflow-{secrets.token_hex(3)}", **rest}


def _step_form(step: dict[str, Json], prefix: str) -> StepForm:
    model, shared = step_class(step), keys_of(Step)
    own = sorted((key for key in keys_of(model) if key not in shared), key=lambda key: key != model.kind)
    inputs = inputs_of(model, step, model.kind, prefix=prefix, only=own)
    return StepForm(model.kind, inputs + inputs_of(Step, step, "step", prefix=prefix))

"""A result that was too large to keep whole. People may read it, but no later step may take it for the whole."""

from typing import Any

from tickwork.model.errors import StepError

CUT = "the result was too large to keep whole"


class CutText(str):
    """A result, or the JSON of one, from which something has been left out."""

    __slots__ = ()


class CutStep(dict[str, Any]):
    """What later steps see of such a step: its `state`, and under `cut` its id, in the place of a result."""

    def __missing__(self, key: str) -> Any:
        if key != "result":
            raise KeyError(key)
        raise StepError(
            f'the result of step "{self["cut"]}" was too large to keep whole, so it cannot be used; '
            "pass large data in a file"
        )

    def get(self, key: str, default: Any = None, /) -> Any:
        return self[key] if key == "result" else super().get(key, default)

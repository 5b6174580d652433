"""The base of everything that users write in a workflow."""

from pydantic import BaseModel, ConfigDict


class Spec(BaseModel):
    """Immutable, and strict about unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, serialize_by_alias=True, defer_build=True)

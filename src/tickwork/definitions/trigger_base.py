"""What every kind of trigger has."""

from collections.abc import Iterable

from pydantic import Field

from tickwork.definitions.fields import Id, OwnVariables
from tickwork.model.spec import Spec


class Trigger(Spec):
    id: Id | None = None
    description: str | None = Field(default=None, max_length=1000)
    variables: OwnVariables = Field(default_factory=dict)

    @property
    def kind(self) -> str:
        raise NotImplementedError

    @property
    def name(self) -> str:
        """What the trigger is known by within its workflow. At most 40 characters, of those that an id may have."""
        assert self.id is not None
        return self.id

    @property
    def variable_names(self) -> Iterable[str]:
        """The variables that it is known to give a run."""
        return self.variables

    @property
    def reaches_host(self) -> bool:
        return False

    @property
    def connection_names(self) -> Iterable[str]:
        return ()

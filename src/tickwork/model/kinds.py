"""Classes by the key that names them in a workflow. A class is imported only when a workflow uses it."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pkgutil import resolve_name
from typing import TypeVar

from tickwork.model.errors import SetupError

T = TypeVar("T")


class Kinds(Mapping[str, type[T]]):
    """The built-in kinds, and those that other packages declare in an entry point group."""

    def __init__(self, base: type[T], group: str, built_in: Mapping[str, str]) -> None:
        self.built_in = built_in
        self._base = base
        self._group = group
        self._loaded: dict[str, type[T]] = {}

    def __getitem__(self, kind: str) -> type[T]:
        if kind not in self._loaded:
            self._loaded[kind] = self._load(kind, self.built_in.get(kind) or self._targets[kind])
        return self._loaded[kind]

    def __contains__(self, kind: object) -> bool:
        return kind in self.built_in or kind in self._targets

    def __iter__(self) -> Iterator[str]:
        return iter(self._targets)

    def __len__(self) -> int:
        return len(self._targets)

    @cached_property
    def _targets(self) -> dict[str, str]:
        # Reading every package's metadata is slow, so built-in kinds are found without it.
        from importlib.metadata import entry_points

        added = {point.name: f"{point.module}:{point.attr}" for point in entry_points(group=self._group)}
        return {**added, **self.built_in}

    def _load(self, kind: str, target: str) -> type[T]:
        try:
            found = resolve_name(target)
        except Exception as error:
            raise SetupError(f'"{kind}" cannot be loaded from {target}: {error}') from error
        if not (isinstance(found, type) and issubclass(found, self._base) and getattr(found, "kind", None) == kind):
            raise SetupError(f'{target} must be a subclass of {self._base.__name__} whose kind is "{kind}"')
        return found

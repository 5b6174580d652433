"""SQL that is written once for both databases: batches of rows as one parameter, and statements compiled once."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import orjson
from sqlalchemy import (
    ClauseElement,
    ColumnElement,
    Dialect,
    FromClause,
    Select,
    Text,
    bindparam,
    literal_column,
    select,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import TypeEngine

from tickwork.model.runs import Stage
from tickwork.store.tables.runs import runs

ColumnType = type[TypeEngine[Any]] | TypeEngine[Any]


class Prepared:
    """A hot statement. Run through `Transaction.rows`, it costs a tenth of an ordinary execution."""

    def __init__(self, statement: ClauseElement) -> None:
        self.statement = statement
        self._compiled: dict[str, tuple[str, dict[str, Any]]] = {}

    def compiled(self, dialect: Dialect) -> tuple[str, dict[str, Any]]:
        """The text, and the values of the constants in it."""
        if (known := self._compiled.get(dialect.name)) is None:
            compiled = self.statement.compile(dialect=dialect)
            known = self._compiled[dialect.name] = str(compiled), dict(compiled.params or {})
        return known


class _Elements(FunctionElement[Any]):
    name = "elements"
    inherit_cache = True


@compiles(_Elements, "sqlite")
def _sqlite_elements(element: _Elements, compiler: SQLCompiler, **options: Any) -> str:
    return f"jsonb_each({compiler.process(element.clauses, **options)})"


@compiles(_Elements, "postgresql")
def _postgresql_elements(element: _Elements, compiler: SQLCompiler, **options: Any) -> str:
    return f"jsonb_array_elements({compiler.process(element.clauses, **options)}::jsonb)"


def _field(elements: FromClause, index: int, kind: ColumnType) -> ColumnElement[Any]:
    return elements.c.value.op("->>")(literal_column(str(index))).cast(kind)


class Batch:
    """Many rows as one JSON parameter, which a statement reads like a table.

    However many rows there are, that is one round trip, one plan and one release of the interpreter's lock.
    """

    def __init__(self, **columns: ColumnType) -> None:
        self.table = _Elements(bindparam("batch", type_=Text)).table_valued("value", name="batch")
        self.c: Mapping[str, ColumnElement[Any]] = {
            name: _field(self.table, index, kind) for index, (name, kind) in enumerate(columns.items())
        }

    def __getitem__(self, name: str) -> ColumnElement[Any]:
        return self.c[name]

    def select(self, *columns: ColumnElement[Any]) -> Select[Any]:
        """The given columns for each row; without any, the batch's own."""
        return select(*(columns or self.c.values())).select_from(self.table)


def encode_batch(rows: Sequence[tuple[Any, ...]]) -> str:
    return orjson.dumps(rows).decode()


def among(column: ColumnElement[Any], values: Iterable[int | str]) -> ColumnElement[bool]:
    """`column IN values` with one parameter, so that there may be any number of them."""
    rows = [(value,) for value in values]
    if len(rows) == 1:
        # PostgreSQL takes any list for a hundred average values, which may be the whole table.
        return column == rows[0][0]
    listed = bindparam(None, encode_batch(rows), type_=Text)
    return column.in_(select(_field(_Elements(listed).table_valued("value"), 0, column.type)))


def constant(value: int) -> ColumnElement[int]:
    """A number in the statement's text, where a planner can match it with a partial index."""
    return literal_column(str(int(value)))


def at_stage(stage: Stage, table: Any = runs) -> ColumnElement[bool]:
    condition: ColumnElement[bool] = table.c.stage == constant(stage)
    return condition

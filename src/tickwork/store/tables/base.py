"""What every table is built from."""

from typing import Any

from sqlalchemy import BigInteger, Column, ForeignKey, Index, Integer, MetaData, Table
from sqlalchemy.sql.schema import SchemaItem

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pk",
        "fk": "%(table_name)s_%(column_0_name)s_fk",
        "uq": "%(table_name)s_%(column_0_N_name)s_unique",
        "ix": "%(table_name)s_%(column_0_N_name)s",
    }
)

# SQLite numbers rows only through a column of exactly this type.
Id = BigInteger().with_variant(Integer(), "sqlite")
Instant = BigInteger


def numbered_table(name: str, *parts: SchemaItem) -> Table:
    """A table whose rows get an `id` that never comes back after a delete."""
    return Table(name, metadata, Column("id", Id, primary_key=True), *parts, sqlite_autoincrement=True)


def belongs_to(name: str, table: str, *, primary_key: bool = False) -> Column[Any]:
    """A reference to the row that this one is deleted with."""
    return Column(name, Id, ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False, primary_key=primary_key)


def partial_index(name: str, *columns: str, where: str) -> Index:
    """`whole_schema` tells the dialects of its condition. To name one here would load it for every command."""
    return Index(name, *columns, info={"where": where})

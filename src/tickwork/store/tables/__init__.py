"""The schema, one module per area. Instants are milliseconds since the epoch, and JSON is stored as text."""

import importlib
import pkgutil

from sqlalchemy import MetaData, text

from tickwork.store.tables.base import metadata


def whole_schema() -> MetaData:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    for index in (index for table in metadata.tables.values() for index in table.indexes):
        if where := index.info.get("where"):
            index.dialect_kwargs.update(sqlite_where=text(where), postgresql_where=text(where))
    return metadata

"""The schema, one module per area. Instants are milliseconds since the epoch, and JSON is stored as text."""

import importlib
import pkgutil

from sqlalchemy import MetaData

from tickwork.store.tables.base import metadata


def whole_schema() -> MetaData:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return metadata

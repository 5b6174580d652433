"""The base of what operations return. `--json` and the HTTP API show these as they are."""

from datetime import datetime
from typing import Annotated, Generic, Literal, TypeVar, overload

from pydantic import BaseModel, ConfigDict, PlainSerializer, WithJsonSchema

from tickwork.schedules.zones import from_millis, machine_zone_name

T = TypeVar("T")
Language = Literal["en", "ja", "zh"]

DEFAULT_PAGE_SIZE = 50
MAX_PAGE_SIZE = 1000


def _iso(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds" if moment.microsecond else "seconds")


Moment = Annotated[
    datetime, PlainSerializer(_iso, when_used="json"), WithJsonSchema({"type": "string", "format": "date-time"})
]


class View(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Page(View, Generic[T]):
    items: list[T]
    next: str | None = None
    """The cursor that gives the following page, if there may be one."""


@overload
def moment(instant: int, zone: str | None = None) -> datetime: ...
@overload
def moment(instant: int | None, zone: str | None = None) -> datetime | None: ...
def moment(instant: int | None, zone: str | None = None) -> datetime | None:
    """Without a zone, in the machine's."""
    return None if instant is None else from_millis(instant, zone or machine_zone_name())

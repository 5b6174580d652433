"""The coming runs, and which of them will wait."""

from typing import Annotated

from fastapi import Query

from tickwork.api.dependencies import CurrentCaller
from tickwork.api.routing import new_router
from tickwork.model.durations import parse_duration
from tickwork.operations import forecast

router = new_router("forecast")


@router.get("/forecast")
def get_forecast(
    caller: CurrentCaller,
    span: Annotated[str, Query(alias="for", description="A duration such as 6h, 1d or 7d.")] = "1d",
    slots: Annotated[int | None, Query(description="Suppose this many, in place of the live workers.")] = None,
    limit: Annotated[int, Query(description="How many runs to list as coming, and as waiting.")] = 100,
) -> forecast.Forecast:
    """The coming runs laid against the slots."""
    return forecast.forecast(caller, parse_duration(span), slots=slots, limit=limit)

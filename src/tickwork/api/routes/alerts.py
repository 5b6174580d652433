"""Alerts, and trying the ways in which they go out."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

from tickwork.api.bodies import RequestBody
from tickwork.api.dependencies import CurrentCaller, Cursor, Limit
from tickwork.api.routing import new_router
from tickwork.operations import alerts
from tickwork.operations.views import DEFAULT_PAGE_SIZE, Language, Page

router = new_router("alerts")


class TestMessageRequest(RequestBody):
    address: str | None = Field(default=None, max_length=254)
    connection: str | None = Field(default=None, max_length=200)
    """A connection whose secret is an Apprise URL."""


@router.get("/alerts")
def list_alerts(
    caller: CurrentCaller,
    workflow: str | None = None,
    language: Annotated[Language | None, Query(description="Of `subject` and `body`.")] = None,
    cursor: Cursor = None,
    limit: Limit = DEFAULT_PAGE_SIZE,
) -> Page[alerts.AlertView]:
    """Newest first, whether or not they were sent."""
    return alerts.list_alerts(caller, cursor, limit, workflow=workflow, language=language)


@router.post("/alerts/test")
def send_test_message(caller: CurrentCaller, body: TestMessageRequest | None = None) -> Page[alerts.DeliveryView]:
    """Send a message now. Each item says whether it went through, and if not, why."""
    body = body or TestMessageRequest()
    return Page(items=alerts.send_test_message(caller, body.address, body.connection))

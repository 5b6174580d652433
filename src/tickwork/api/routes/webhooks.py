"""Webhooks: receiving deliveries, and their secret addresses."""

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from tickwork.api.bodies import body_limit
from tickwork.api.dependencies import CurrentCaller, CurrentInstallation
from tickwork.api.routing import API_PREFIX, new_router
from tickwork.operations import webhooks
from tickwork.operations.webhooks import HOOKS_PATH, Receipt, WebhookAddress
from tickwork.sources.webhook import MAX_BODY_BYTES

router = new_router("webhooks", prefix="")

_ADDRESS = f"{API_PREFIX}/workflows/{{workflow_id}}/triggers/{{trigger_id}}/url"


@router.post(f"{HOOKS_PATH}/{{secret}}", status_code=202)
@body_limit(MAX_BODY_BYTES)
async def receive_delivery(installation: CurrentInstallation, request: Request, secret: str) -> Receipt:
    """Takes no token. The reply comes once the delivery is on disk."""
    await run_in_threadpool(webhooks.check_address, installation, secret)
    delivery = (request.headers, request.query_params, await request.body())
    watchers = request.app.state.watchers
    return await run_in_threadpool(webhooks.receive_delivery, installation, secret, *delivery, watchers)


@router.get(_ADDRESS)
def get_webhook_address(caller: CurrentCaller, response: Response, workflow_id: str, trigger_id: str) -> WebhookAddress:
    response.headers["Cache-Control"] = "no-store"
    return webhooks.webhook_address(caller, workflow_id, trigger_id)


@router.post(f"{_ADDRESS}/rotate")
def rotate_webhook_address(caller: CurrentCaller, workflow_id: str, trigger_id: str) -> WebhookAddress:
    """The old address stops working at once."""
    return webhooks.webhook_address(caller, workflow_id, trigger_id, rotate=True)

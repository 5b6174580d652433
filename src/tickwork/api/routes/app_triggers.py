"""App triggers: test fetches, registering, health and polling out of turn."""

from tickwork.api.bodies import RequestBody, body_limit
from tickwork.api.dependencies import CurrentCaller, Cursor, Limit
from tickwork.api.routing import new_router
from tickwork.model.values import MAX_VARIABLES_BYTES, Json, Variables
from tickwork.operations import app_triggers, samples
from tickwork.operations.app_triggers import TriggerHealth
from tickwork.operations.samples import Registered, Sample
from tickwork.operations.views import DEFAULT_PAGE_SIZE, Page

router = new_router("app triggers")


class SampleRequest(RequestBody):
    save: bool = False
    """Keep the item as a variable set, named after the trigger's description, else its id."""


class UnsavedSampleRequest(RequestBody):
    trigger: dict[str, Json]
    """As it would stand in a workflow. It needs no id."""
    workflow: str | None = None
    """The workflow whose variables the filter sees."""


class RegisterRequest(RequestBody):
    trigger: dict[str, Json]
    fields: Variables | None = None
    """Those that a test fetch showed. Without them, the sample is fetched now."""
    keep_sample: bool = True


@router.get("/app-triggers")
def list_trigger_health(
    caller: CurrentCaller, workflow: str | None = None, cursor: Cursor = None, limit: Limit = DEFAULT_PAGE_SIZE
) -> Page[TriggerHealth]:
    """App triggers and webhooks. `limit` counts workflows, so a page may be empty and yet not the last."""
    return app_triggers.list_trigger_health(caller, cursor, limit, workflow=workflow)


@router.post("/app-triggers/test")
def fetch_unsaved_sample(caller: CurrentCaller, body: UnsavedSampleRequest) -> Sample:
    """Fetch the newest item of a trigger that is not saved yet."""
    return samples.fetch_unsaved_sample(caller, body.trigger, body.workflow)


@router.post("/workflows/{workflow_id}/app-triggers", status_code=201)
@body_limit(2 * MAX_VARIABLES_BYTES)
def register_trigger(caller: CurrentCaller, workflow_id: str, body: RegisterRequest) -> Registered:
    """Add the trigger, and keep its sample as a variable set."""
    return samples.register_trigger(caller, workflow_id, body.trigger, body.fields, keep_sample=body.keep_sample)


@router.post("/workflows/{workflow_id}/triggers/{trigger_id}/test")
def fetch_sample(caller: CurrentCaller, workflow_id: str, trigger_id: str, body: SampleRequest | None = None) -> Sample:
    """Fetch the newest item. This starts nothing, and does not move the trigger."""
    return samples.fetch_sample(caller, workflow_id, trigger_id, save_set=bool(body and body.save))


@router.get("/workflows/{workflow_id}/triggers/{trigger_id}/health")
def get_trigger_health(caller: CurrentCaller, workflow_id: str, trigger_id: str) -> TriggerHealth:
    return app_triggers.get_trigger_health(caller, workflow_id, trigger_id)


@router.post("/workflows/{workflow_id}/triggers/{trigger_id}/poll", status_code=202)
def poll_now(caller: CurrentCaller, workflow_id: str, trigger_id: str) -> TriggerHealth:
    """Poll within a second, unless the source has asked for a longer wait."""
    return app_triggers.poll_now(caller, workflow_id, trigger_id)

"""What an endpoint can ask for, by annotating a parameter."""

from typing import Annotated

from fastapi import Depends, Query, Request, Security
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPBearer

from tickwork.model.errors import UnauthenticatedError
from tickwork.operations.accounts import authenticate
from tickwork.operations.caller import Caller
from tickwork.operations.installation import Installation
from tickwork.operations.views import MAX_PAGE_SIZE

_bearer = HTTPBearer(auto_error=False, scheme_name="token", description="From `tickwork token create NAME`.")


async def current_installation(request: Request) -> Installation:
    installation: Installation = request.app.state.installation
    return installation


async def identify(request: Request, afresh: bool = False) -> Caller:
    """The token decides the workspace and the role. It is looked up once a request, unless `afresh`."""
    if afresh or not hasattr(request.state, "token_caller"):
        if (given := await _bearer(request)) is None:
            raise UnauthenticatedError('send "Authorization: Bearer TOKEN"; `tickwork token create NAME` makes one')
        installation = await current_installation(request)
        request.state.token_caller = await run_in_threadpool(authenticate, installation, given.credentials)
    caller: Caller = request.state.token_caller
    return caller


async def current_caller(request: Request, _documented: Annotated[object, Security(_bearer)]) -> Caller:
    return await identify(request)


CurrentCaller = Annotated[Caller, Depends(current_caller)]
CurrentInstallation = Annotated[Installation, Depends(current_installation)]

Cursor = Annotated[str | None, Query(max_length=1000, description="The `next` of the page before.")]
Limit = Annotated[int, Query(ge=1, le=MAX_PAGE_SIZE, description="How many items a page has at most.")]

"""What Google's APIs share: camelCase replies, and errors in which a 403 may be only a rate limit."""

from typing import TYPE_CHECKING

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from tickwork.model.connection import Connection
from tickwork.sources.google_consent import TOKEN_URL
from tickwork.sources.hosted_api import ApiError, HostedApi

if TYPE_CHECKING:
    from tickwork.network.reply import Reply

# Google's quotas are counted by the minute or by the day.
_WAIT_BY_REASON = {"rateLimitExceeded": 30.0, "userRateLimitExceeded": 30.0, "dailyLimitExceeded": 3600.0}


class GoogleReply(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)


class _Cause(GoogleReply):
    reason: str = ""


class _Error(GoogleReply):
    message: str
    errors: list[_Cause] = []


class _Failure(GoogleReply):
    error: _Error


class GoogleApi(HostedApi):
    def is_own(self, connection: Connection) -> bool:
        return connection.extra.get("token_url") == TOKEN_URL

    def failure(self, reply: "Reply") -> ApiError | None:
        try:
            error = _Failure.model_validate_json(reply.content).error
        except ValidationError:
            return None
        reasons = [cause.reason for cause in error.errors] + ["rateLimitExceeded"] * (reply.status == 429)
        waits = [_WAIT_BY_REASON[reason] for reason in reasons if reason in _WAIT_BY_REASON]
        wait = max(waits, default=None) if reply.retry_after is None else reply.retry_after
        what = "Google's rate limit was reached" if waits else "Google refused the request"
        return ApiError(f"{what} ({reply.status}): {error.message[:500]}", wait, reply.status)

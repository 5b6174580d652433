"""Why a request to another host failed. Messages name the server, never a path, query or credential."""

from tickwork.model.errors import TickworkError


class NetworkError(TickworkError):
    """No usable reply came, or the request was not allowed to leave."""

    def __init__(self, message: str, *, status: int | None = None, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after


class AddressRefusedError(NetworkError):
    """The address guard stopped the request before any packet was sent."""


class ReplyTooLargeError(NetworkError):
    """The reply was cut off at the size that the caller allows."""


class SignInError(NetworkError):
    """An OAuth grant is gone for good, and only a person can renew it."""

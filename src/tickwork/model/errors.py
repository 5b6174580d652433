"""Errors whose message is written for the user. Anything else that is raised is a bug."""

HOST_ACCESS_WITHDRAWN = (
    "this workflow runs code or touches files on the host, and its workspace no longer has host access; "
    "an administrator of the installation can review it and save it again"
)


class TickworkError(Exception):
    """The base of every error that an interface shows without a traceback."""


class InvalidInputError(TickworkError, ValueError):
    """A file, argument or value is wrong. Nothing was changed."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class NotFoundError(TickworkError, LookupError):
    """The named thing does not exist in this workspace."""


class ConflictError(TickworkError):
    """The request is well formed, but the present state does not allow it."""


class ForbiddenError(TickworkError):
    """The person or token may not do this."""


class SetupError(TickworkError):
    """The installation is not fit for this: a setting, the key, the schema or a package."""


class StoreUnavailableError(TickworkError):
    """The database cannot be reached or written just now. Trying again may work."""


class StepError(TickworkError):
    """A step failed. The message becomes the run's reason."""


class UnauthenticatedError(TickworkError):
    """Nobody is known by this token, session or password."""


class TooManyAttemptsError(TickworkError):
    """Passwords are not checked for this account or client just now."""

    def __init__(self, retry_after: int) -> None:
        super().__init__(f"too many attempts to sign in: try again in {retry_after} seconds")
        self.retry_after = retry_after
        """Seconds."""

"""The one error that this package raises."""


class ScheduleError(ValueError):
    """A timing, zone, date or calendar is wrong. The message is written for the user; `field` names the part."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


def quoted(text: str) -> str:
    """Quote a user's text for a message, cut short so that a huge input cannot flood it."""
    return f'"{text}"' if len(text) <= 80 else f'"{text[:77]}..."'

"""Fuel for the work that a render does in Python, which the engine does not count."""

import threading

TOO_MUCH = "it does too much work, or makes too much text"
_CHARACTERS_PER_UNIT = 64


class _Allowance(threading.local):
    left = 0
    refusal: Exception | None = None
    """From data that would not be read. The engine would take it for missing, which `default` hides."""

    def spend_on_text(self, characters: int) -> None:
        self.left -= characters // _CHARACTERS_PER_UNIT
        self.check()

    def check(self) -> None:
        if self.refusal is not None:
            raise self.refusal
        if self.left < 0:
            raise ValueError(TOO_MUCH)


ALLOWANCE = _Allowance()

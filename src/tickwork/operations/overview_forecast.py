"""The forecast for pages that keep asking. It takes a bounded share of a core, however many people look."""

import threading
import time
from typing import NamedTuple
from weakref import WeakKeyDictionary

from tickwork.operations.caller import Caller
from tickwork.operations.forecast import Forecast, forecast
from tickwork.operations.installation import Installation

COMING_RUNS = 200
# A forecast that is this quick is made anew each time. A slower one is reused for so many times what it cost.
CHEAP_SECONDS = 0.05
REUSE_FACTOR = 50


class _Kept(NamedTuple):
    forecast: Forecast
    good_until: float


_kept: WeakKeyDictionary[Installation, dict[tuple[int, int], _Kept]] = WeakKeyDictionary()
_one_at_a_time = threading.Lock()


def recent_forecast(caller: Caller, hours: int) -> Forecast:
    """Without its lists of workflows and of waits."""
    clock, key = caller.database.clock, (caller.workspace.id, hours)
    with _one_at_a_time:
        now = clock.monotonic()
        kept = {each: one for each, one in _kept.get(caller.installation, {}).items() if one.good_until > now}
        _kept[caller.installation] = kept
        if key in kept:
            return kept[key].forecast
        began = time.thread_time()
        made = forecast(caller, hours * 3600, limit=COMING_RUNS).model_copy(update={"workflows": [], "waits": []})
        if (cost := time.thread_time() - began) > CHEAP_SECONDS:
            kept[key] = _Kept(made, clock.monotonic() + cost * REUSE_FACTOR)
        return made

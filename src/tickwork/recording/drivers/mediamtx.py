"""MediaMTX, through its control API: recording is the `record` setting of a path."""

import asyncio
import re
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from urllib.parse import quote

from tickwork.model.values import Json
from tickwork.recording.drivers.base import Driver, accepted, json_object
from tickwork.recording.settings import Actual

_CATCH_ALL = ("all", "all_others")


class MediaMtx(Driver):
    async def start(self, stream: str) -> Actual:
        reply = await self.call("PATCH", _entry("patch", stream), json={"record": True})
        if reply.status == 404:
            reply = await self.call(
                "POST", _entry("add", stream), json=await self._inherited(stream) | {"record": True}
            )
        accepted(reply)
        return await self._signal(stream)

    async def stop(self, stream: str) -> None:
        reply = await self.call("PATCH", _entry("patch", stream), json={"record": False})
        if reply.status == 404:
            # An entry that we added is gone after a restart. Any other 404 is not MediaMTX's, and stops nothing.
            await self._listed("/v3/paths/list")
        else:
            accepted(reply)

    async def check(self, stream: str) -> Actual | None:
        # Reading is cheap, while each write makes MediaMTX reload its whole configuration.
        reply = await self.call("GET", _entry("get", stream))
        if reply.status == 404 or not (entry := json_object(reply)).get("record"):
            return None
        if re.search("[1-9]", kept := str(entry.get("recordDeleteAfter"))):
            self.cautions.add(f"deletes recordings after {kept[:40]}; its recordDeleteAfter: 0s would keep them")
        return await self._signal(stream)

    async def _signal(self, stream: str) -> Actual:
        path = (await self._listed("/v3/paths/list")).get(stream, {})
        return "recording" if path.get("ready") or path.get("online") else "no_signal"

    async def _inherited(self, stream: str) -> dict[str, Json]:
        """The settings of the wildcard that covers the path. An entry with any others would close the live stream."""
        entries = await self._listed("/v3/config/paths/list")
        covering = [name for name in sorted(entries) if name.startswith("~") and _matches(name[1:], stream)]
        for name in (*covering, *_CATCH_ALL):
            if name in entries:
                return {key: value for key, value in entries[name].items() if key != "name" and value is not None}
        return {}

    async def _listed(self, path: str) -> dict[str, dict[str, Json]]:
        """By name. Each list is read once for the whole batch."""
        async with self._reading[path]:
            if path not in self._lists:
                items = json_object(await self.call("GET", f"{path}?itemsPerPage=1000000")).get("items") or ()
                self._lists[path] = {item["name"]: item for item in items}
        return self._lists[path]

    @cached_property
    def _reading(self) -> defaultdict[str, asyncio.Lock]:
        return defaultdict(asyncio.Lock)

    @cached_property
    def _lists(self) -> dict[str, dict[str, dict[str, Json]]]:
        return {}


def _entry(action: str, stream: str) -> str:
    return f"/v3/config/paths/{action}/{quote(stream)}"


def _matches(pattern: str, stream: str) -> bool:
    # Go's syntax differs from Python's in a few corners.
    with suppress(re.error):
        return re.search(pattern, stream) is not None
    return False

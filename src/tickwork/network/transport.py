"""One request and its reply, over pooled connections that passed the address guard.

There is no cookie jar, `.netrc` or other state that one workflow could leave for another. The code is asynchronous
only: blocking callers borrow a background loop, which also lets a deadline cut off a server that drips.
"""

import asyncio
import os
import ssl
import threading
import urllib.request
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import cache, partial
from typing import TypeVar

import httpcore2
import httpx2

from tickwork.network import guard
from tickwork.network.errors import NetworkError, ReplyTooLargeError
from tickwork.network.reply import Reply, server_of

T = TypeVar("T")

_SECONDS_PER_ADDRESS = 5
_FAILURES = (
    httpcore2.NetworkError,
    httpcore2.ProtocolError,
    httpcore2.ProxyError,
    httpcore2.TimeoutException,
    httpx2.DecodingError,
    OSError,
)


@cache
def tls_context() -> ssl.SSLContext:
    """Verifies against the system's authorities, or SSL_CERT_FILE. Shared, since loading them is slow."""
    return httpx2.create_ssl_context()


class Pools:
    """The open connections of one event loop. Trusted and untrusted requests never share one."""

    def __init__(self) -> None:
        self._pools: dict[tuple[bool, str | None], httpcore2.AsyncConnectionPool] = {}

    async def send(self, request: httpx2.Request, *, trusted: bool, max_bytes: int) -> Reply:
        """Follows no redirect and sets no deadline."""
        url = request.url
        target = httpcore2.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path)
        pool = self._pool(trusted, _proxy_for(url) if trusted else None)
        try:
            async with pool.stream(request.method, target, headers=request.headers.raw, content=request.read()) as raw:
                response = httpx2.Response(raw.status, headers=raw.headers, content=raw.aiter_stream())
                content = bytearray()
                async for chunk in response.aiter_bytes():
                    content += chunk
                    if len(content) > max_bytes:
                        raise ReplyTooLargeError(
                            f"the reply of {server_of(url)} is over the limit of {max_bytes:,} bytes"
                        )
        except _FAILURES as error:
            raise NetworkError(_describe(error, server_of(url))) from None
        return Reply(url, raw.status, httpx2.Headers(raw.headers), bytes(content))

    async def close(self) -> None:
        while self._pools:
            await self._pools.popitem()[1].aclose()

    def _pool(self, trusted: bool, proxy: str | None) -> httpcore2.AsyncConnectionPool:
        if (trusted, proxy) not in self._pools:
            self._pools[trusted, proxy] = httpcore2.AsyncConnectionPool(
                ssl_context=tls_context(),
                proxy=_parse_proxy(proxy) if proxy else None,
                max_connections=None,  # a limit would let slow servers hold up the others
                max_keepalive_connections=32,
                keepalive_expiry=4,  # just under the 5 s after which many servers hang up
                network_backend=_GuardedBackend(trusted),
            )
        return self._pools[trusted, proxy]


@asynccontextmanager
async def deadline(seconds: float, url: httpx2.URL) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise NetworkError(f"{server_of(url)} did not finish answering within {seconds:g} s") from None


def run_blocking(work: Callable[[Pools], Awaitable[T]]) -> T:
    """Run `work` on the background loop, with the pools that all blocking callers share."""
    with _starting:
        loop, pools = _background()

    async def run() -> T:
        return await work(pools)

    return asyncio.run_coroutine_threadsafe(run(), loop).result()


async def in_thread(purpose: str, call: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, whose few threads a handful of slow servers would use up."""
    return await asyncio.get_running_loop().run_in_executor(_threads(purpose), call)


class _GuardedBackend(httpcore2.AsyncNetworkBackend):
    def __init__(self, trusted: bool) -> None:
        self._trusted = trusted
        self._backend = httpcore2.AutoBackend()

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore2.SOCKET_OPTION] | None = None,
    ) -> httpcore2.AsyncNetworkStream:
        *others, last = await in_thread("dns", partial(guard.resolve, host, port, trusted=self._trusted))
        for address in others:
            try:
                return await self._backend.connect_tcp(address, port, _SECONDS_PER_ADDRESS)
            except (httpcore2.ConnectError, httpcore2.ConnectTimeout):
                continue
        return await self._backend.connect_tcp(last, port, timeout)


def _proxy_for(url: httpx2.URL) -> str | None:
    """Only for trusted requests: a proxy resolves the name itself, out of the guard's sight."""
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    return None if not proxy or urllib.request.proxy_bypass(server_of(url)) else proxy


def _parse_proxy(text: str) -> httpcore2.Proxy:
    try:
        proxy = httpx2.Proxy(text if "://" in text else f"http://{text}")
    except (ValueError, httpx2.InvalidURL):
        proxy = None
    if proxy is None or proxy.url.scheme not in ("http", "https"):
        raise NetworkError("HTTP_PROXY, HTTPS_PROXY and ALL_PROXY must be http:// or https:// URLs")
    return httpcore2.Proxy(str(proxy.url), auth=proxy.raw_auth)


def _describe(error: BaseException, server: str) -> str:
    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and len(causes) < 10:
        causes.append(cause.exceptions[0] if isinstance(cause, BaseExceptionGroup) else cause)
    for cause in causes:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return f"the certificate of {server} is not trusted: {cause.verify_message}"
    codes = [cause.errno for cause in causes if isinstance(cause, OSError) and not isinstance(cause, ssl.SSLError)]
    reason = next((os.strerror(code) for code in codes if code), guard.cause_of(error))
    if isinstance(error, httpcore2.ConnectError):
        return f"cannot connect to {server}: {reason}"
    return f"the request to {server} failed: {reason}"


@cache
def _threads(purpose: str) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(64, thread_name_prefix=f"tickwork-{purpose}")


@cache
def _background() -> tuple[asyncio.AbstractEventLoop, Pools]:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="tickwork-http", daemon=True).start()
    return loop, Pools()


def _forget_threads() -> None:
    global _starting
    _starting = threading.Lock()
    _background.cache_clear()
    _threads.cache_clear()


_starting = threading.Lock()
os.register_at_fork(after_in_child=_forget_threads)

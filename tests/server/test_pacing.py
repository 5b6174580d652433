import asyncio

import pytest

from tickwork.server import pacing


async def nothing(*_):
    return {"type": "http.request"}


def request(app, name, receive=nothing):
    scope = {"type": "http", "name": name, "headers": [(b"authorization", name.encode())]}
    return asyncio.create_task(app(scope, receive, nothing))


@pytest.fixture
def long_seat(monkeypatch):
    monkeypatch.setattr(pacing, "SEAT_SECONDS", 600)


def test_requests_are_worked_on_one_at_a_time_even_when_they_fail(long_seat):
    happened = []

    async def work(scope, receive, send):
        await receive()
        happened.append(scope["name"])
        await asyncio.sleep(0)
        happened.append(scope["name"])
        raise LookupError

    async def main():
        app = pacing.Paced(work)
        await asyncio.gather(*(request(app, name) for name in "abc"), return_exceptions=True)

    asyncio.run(main())
    assert "".join(happened) == "aabbcc"


@pytest.mark.parametrize("slow", ["client", "handler"])
def test_a_slow_request_does_not_hold_up_the_next(slow, monkeypatch):
    monkeypatch.setattr(pacing, "SEAT_SECONDS", 600 if slow == "client" else 0.01)

    async def main():
        second_done = asyncio.Event()

        async def late_body():
            await second_done.wait()
            return await nothing()

        async def work(scope, receive, send):
            await receive()
            if scope["name"] == "second":
                second_done.set()
            await second_done.wait()

        app = pacing.Paced(work)
        first = request(app, "first", late_body if slow == "client" else nothing)
        return await asyncio.wait_for(asyncio.gather(first, request(app, "second")), 45)

    assert asyncio.run(main()) == [None, None]


@pytest.mark.parametrize(("streams", "admitted"), [(False, pacing.UNANSWERED_PER_CALLER), (True, 20)])
def test_one_caller_has_only_so_many_unanswered_requests(streams, admitted, monkeypatch):
    monkeypatch.setattr(pacing, "SEAT_SECONDS", 0.001)

    async def main():
        entered, ended = asyncio.Queue(), asyncio.Event()

        async def work(scope, receive, send):
            entered.put_nowait(scope["name"])
            if streams:
                await send({"type": "http.response.start"})
            await ended.wait()

        app = pacing.Paced(work)
        requests = [request(app, name) for name in ["busy"] * 20 + ["other"]]
        names = [await entered.get() for _ in range(admitted + 1)]
        ended.set()
        await asyncio.gather(*requests)
        return names

    assert sorted(asyncio.run(asyncio.wait_for(main(), 45))) == ["busy"] * admitted + ["other"]

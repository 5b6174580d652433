import asyncio

import pytest

from tickwork.server import pacing


async def nothing(*_):
    return {"type": "http.request"}


def request(app, name, receive=nothing):
    return asyncio.create_task(app({"type": "http", "name": name}, receive, nothing))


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

import pytest

from tests.support.polling import START, Polling
from tests.support.web_server import Answer, WebServer
from tickwork.model.connection import Connection
from tickwork.sources import json_api
from tickwork.sources.base import SourceError
from tickwork.sources.json_api import JsonSource


@pytest.fixture
def server():
    with WebServer() as started:
        yield started


def orders(*ids):
    return [{"id": each} for each in ids]


def paged(server, rows, size=2, **settings):
    """A list that can be paged in every way at once."""

    def answer(request):
        query = request.query
        start = int(query.get("from", 0)) + (int(query.get("page", 1)) - 1) * size
        if "after" in query:
            start = [row["id"] for row in rows].index(int(query["after"])) + 1
        more = start + size < len(rows)
        link = f"/?from={start + size}" if more else None
        meta = {"next": link, "token": start + size if more else "", "more": more}
        headers = {"Link": f'<{link}>; rel="next"'} if more else {}
        return Answer(json={"data": rows[start : start + size], "meta": meta}, headers=headers)

    return JsonSource(url=server.route("/", answer), items="data", key="id", **settings)


@pytest.mark.parametrize(
    "paging",
    [
        {},
        {"next": "meta.next"},
        {"cursor": "meta.token", "param": "from"},
        {"cursor": "data.-1.id", "param": "after", "more": "meta.more"},
        {"page": "page"},
        {"offset": "from"},
    ],
)
def test_each_way_of_paging_starts_from_now_and_finds_every_new_item(server, paging):
    rows = orders(1, 2, 3)
    polling = Polling(paged(server, rows, paging=paging), since=START)
    assert polling.items() == []
    rows += orders(4, 5, 6, 7)
    assert polling.sample().fields == {"id": 7}
    assert polling.values("id") == [4, 5, 6, 7]
    assert polling.items() == []


def test_newest_first_stops_early_and_a_deletion_replays_nothing(server):
    rows = orders(*range(9, 0, -1))
    polling = Polling(paged(server, rows, order="newest_first"), since=START)
    assert polling.items() == []
    rows[:0] = orders(12, 11, 10)
    server.requests.clear()
    assert polling.values("id") == [10, 11, 12]
    assert len(server.requests) == 3
    del rows[:6]
    assert polling.items() == []


def test_a_long_list_is_read_over_several_polls_even_if_a_cursor_is_lost(server, monkeypatch):
    monkeypatch.setattr(json_api, "PAGES_PER_POLL", 2)
    rows = orders(*range(9, 0, -1))
    polling = Polling(paged(server, rows, order="newest_first"), since=START)
    assert polling.items() == []
    rows[:0] = orders(*range(20, 9, -1))
    assert polling.page().items == []
    before_the_crash = polling.cursor
    found = [item.fields["id"] for item in polling.page().items]
    polling.cursor = before_the_crash
    assert sorted(found + polling.values("id")) == list(range(10, 21))


def test_an_empty_page_does_not_end_a_chain_and_a_loop_does(server):
    server.route("/a", Answer(json={"data": [], "@odata.nextLink": "/b"}))
    server.route("/b", Answer(json={"data": [1], "@odata.nextLink": "/b"}))
    source = JsonSource(url=server.url("/a"), items="data", paging={"next": "@odata.nextLink"})
    assert Polling(source).values("value") == [1]


@pytest.mark.parametrize("beyond", [Answer(404), Answer(json=[1])])
def test_numbered_pages_may_end_with_404_or_a_repeat(server, beyond):
    source = JsonSource(url=server.route("/", Answer(json=[1]), beyond), paging={"page": "p"})
    assert Polling(source).values("value") == [1]


def test_a_next_link_cannot_lead_to_another_server(server):
    with WebServer() as other:
        url = server.route("/", Answer(json=[], headers={"Link": f"<{other.url()}>; rel=next"}))
        with pytest.raises(SourceError, match="another server"):
            Polling(JsonSource(url=url)).items()
        assert other.accepted == 0


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (Answer(500, "boom"), "answered 500"),
        (Answer(304), "answered 304"),
        (Answer(body="<html>Sign in</html>"), "is not JSON.*Sign in"),
        (Answer(body=""), "it is empty"),
        (Answer(body="[" * 100_000), "nested too deeply"),
        (Answer(json={"data": None, "errors": ["quota"]}), 'list at "data":.*quota'),
        (Answer(json={"orders": []}), "try `items: orders`"),
    ],
)
def test_an_error_page_is_never_an_empty_source(server, answer, message):
    with pytest.raises(SourceError, match=message):
        Polling(JsonSource(url=server.route("/", answer), items="data")).items()


def test_retry_after_is_passed_on(server):
    with pytest.raises(SourceError) as caught:
        Polling(JsonSource(url=server.route("/", Answer(429, headers={"Retry-After": "90"})))).items()
    assert caught.value.retry_after == 90


def test_an_item_without_its_key_is_recorded_and_the_rest_go_on(server):
    url = server.route("/", Answer(json=[{"id": 0}, {"name": "x"}, None, {"id": "0"}, {"id": 2}]))
    problem = 'the item has no "id", which is its key'
    assert [item.problem for item in Polling(JsonSource(url=url, key="id")).items()] == [None, problem, problem, None]


@pytest.mark.parametrize("key", ["id", ["id", "v"]])
def test_an_id_is_the_same_however_it_is_spelled(server, key):
    url = server.route("/", *(Answer(json=[{"id": each, "v": 1}]) for each in (7, 7.0, "7")))
    polling = Polling(JsonSource(url=url, key=key))
    assert [polling.values("id") for _ in range(3)] == [[7], [], []]


def test_without_a_key_content_decides_and_twins_both_count(server):
    url = server.route("/", Answer(json=[{"a": 1, "b": 2}]), Answer(json=[{"b": 2, "a": 1}] * 2 + [{"a": 3}]))
    polling = Polling(JsonSource(url=url))
    assert [polling.values("a"), polling.values("a"), polling.values("a")] == [[1], [1, 3], []]


def test_times_sort_the_items_and_divide_old_from_new(server):
    rows = [
        {"id": 1, "at": "2027-01-15T17:00:09+09:00"},
        {"id": 2, "at": "2027-01-15T07:59:59Z"},
        {"id": 3, "at": START // 1000 + 1},
        {"id": 4, "at": START + 2000},
    ]
    assert Polling(paged(server, rows, time="at"), since=START).values("id") == [3, 4, 1]
    with pytest.raises(SourceError, match='time at "typo"'):
        Polling(paged(server, rows, time="typo"), since=START).items()


def test_an_unchanged_list_costs_a_304_but_is_read_whole_daily(server):
    def answer(request):
        return Answer(304) if request.headers["if-none-match"] == '"1"' else Answer(json=[7], headers={"ETag": '"1"'})

    polling = Polling(JsonSource(url=server.route("/", answer), key="value"))
    assert polling.values("value") == [7]
    assert [(polling.items(), set(polling.asked)) for _ in range(2)] == [([], set())] * 2
    assert (polling.items(after=86_400), polling.asked) == ([], {"7"})


def test_the_first_pages_etag_does_not_hide_later_pages(server):
    server.route("/a", Answer(json=[1], headers={"ETag": '"1"', "Link": "</b>; rel=next"}))
    server.route("/b", Answer(json=[2]), Answer(json=[2, 3]))
    polling = Polling(JsonSource(url=server.url("/a")))
    assert [polling.values("value"), polling.values("value")] == [[1, 2], [3]]
    assert not any(request.headers["if-none-match"] for request in server.requests)


def test_ten_thousand_items_come_in_one_page(server):
    assert len(Polling(paged(server, orders(*range(10_000)), size=10_000)).page().items) == 10_000


def test_requests_are_signed_and_guarded(server):
    source = JsonSource(url=server.route("/", Answer(json=[])), connection="shop", query={"a": 1}, body={"q": "x"})
    shop = Connection("shop", server.url(), secret="s")
    Polling(source, shop).items()
    with pytest.raises(SourceError, match="loopback"):
        Polling(source, shop, trusted=False).items()
    [sent] = server.requests
    assert (sent.method, sent.target, sent.json) == ("POST", "/?a=1", {"q": "x"})
    assert sent.headers["authorization"] == "Bearer s"

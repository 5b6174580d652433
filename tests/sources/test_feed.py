import pytest

from tests.support.polling import START, Polling
from tests.support.web_server import Answer, WebServer
from tickwork.sources.base import SourceError
from tickwork.sources.feed import FeedSource


@pytest.fixture
def server():
    with WebServer() as started:
        yield started


@pytest.fixture
def polling(server):
    return Polling(FeedSource(url=server.url("/feed")))


def rss(*entries):
    items = ("".join(f"<{tag}>{text}</{tag}>" for tag, text in entry.items()) for entry in entries)
    return (
        f'<rss version="2.0"><channel><title>News</title>{"".join(f"<item>{i}</item>" for i in items)}</channel></rss>'
    )


def dated(day):
    """The trigger starts on the 15th, at 08:00."""
    return {"guid": day, "title": day, "pubDate": f"{day} Jan 2027 00:00:00 GMT"}


@pytest.fixture
def publish(server, polling):
    def titles_that_run(*entries):
        server.route("/feed", Answer(body=rss(*entries)))
        return polling.values("title")

    return titles_that_run


def test_an_atom_entry_gives_the_declared_fields(server, polling):
    atom = """<feed xmlns="http://www.w3.org/2005/Atom"><title>お知らせ</title><entry><id>urn:1</id>
    <title>A &amp; B</title><link href="/1"/><link rel="enclosure" href="/1.mp3" type="audio/mpeg"/>
    <author><name>Ann</name></author><category term="x"/><updated>2027-01-16T09:00:00+09:00</updated>
    <summary>Short</summary><content type="html">&lt;b>Long&lt;/b>&lt;script>x&lt;/script></content></entry></feed>"""
    server.route("/feed", Answer(body=atom))
    [item] = polling.items()
    assert item == polling.sample()
    assert tuple(item.fields) == FeedSource.field_names
    assert list(item.fields.values()) == [
        *("urn:1", "A & B", server.url("/1"), "Ann", "Short", "<b>Long</b>"),
        *["2027-01-16T00:00:00+00:00"] * 2,
        *(["x"], [{"url": server.url("/1.mp3"), "type": "audio/mpeg"}], "お知らせ"),
    ]


def test_an_unsorted_feed_runs_oldest_first_from_the_start(polling, publish):
    polling.since = START
    listed = [dated(17), dated(10), {"title": "undated"}, dated(18), dated(16)]
    assert publish(*listed) == ["16", "17", "18"]
    assert publish(dated(2), *listed, {"title": "later"}) == ["2", "later"]


@pytest.mark.parametrize("identity", [{"guid": "1"}, {"link": "/1"}, {"pubDate": "1 Jan 2027 00:00:00 GMT"}])
def test_an_edited_entry_does_not_run_again(publish, identity):
    assert publish({**identity, "title": "Frist", "description": "a"}) == ["Frist"]
    assert publish({"title": "Second"}, {**identity, "title": "First", "description": "b"}) == ["Second"]


def test_entries_with_only_a_title_run_once(publish):
    assert publish({"title": "b"}, {"title": "a", "description": "x"}) == ["a", "b"]
    assert publish({"title": "a", "description": "edited"}, {"title": "c"}, {"title": "b"}) == ["c"]


def test_entries_that_share_a_link_each_run_once(publish):
    down, up = ({"link": "/status", "title": title} for title in ("down", "up"))
    assert [publish(down), publish(up, down), publish(up)] == [["down"], ["up"], []]


def test_deleting_the_newest_entry_replays_nothing(polling, publish):
    polling.since = START
    assert publish(dated(12), dated(11)) == []
    assert publish(dated(16), dated(12)) == ["16"]
    assert publish(dated(12), dated(11)) == []
    assert publish(dated(11), dated(10)) == []


@pytest.mark.parametrize(
    "answer",
    [Answer(503), Answer(body="<html>Sign in</html>"), Answer(body=""), Answer(body=rss(dated(1), dated(2))[:-70])],
)
def test_an_error_page_or_a_cut_feed_fails_the_poll(server, polling, answer):
    server.route("/feed", answer)
    with pytest.raises(SourceError, match=r"127\.0\.0\.1"):
        polling.items()


def test_a_sloppy_feed_is_read_and_an_empty_entry_recorded(server, polling):
    server.route("/feed", Answer(body=rss({"title": "R & D"}, {})))
    assert [(item.fields["title"], item.problem) for item in polling.items()] == [
        ("", "the entry is empty"),
        ("R & D", None),
    ]


def test_a_reference_to_no_character_spoils_only_itself(publish):
    titles = publish({"title": "a&#55357;&#xDE00;&#99999999999;"}, {"title": "b&#x1F600;&#35531;"})
    assert titles == ["b😀請", "a\ufffd\ufffd\ufffd"]


def test_an_id_is_the_link_only_if_it_is_a_url(server, polling):
    server.route("/feed", Answer(body=rss({"guid": "https://example.com/2"}, {"guid": "1"})))
    assert polling.values("link") == ["", "https://example.com/2"]


@pytest.mark.parametrize("encoding", ["Shift_JIS", "GB2312", "UTF-16"])
def test_the_declared_encoding_is_read(server, polling, encoding):
    body = f'<?xml version="1.0" encoding="{encoding}"?>{rss({"title": "日本"})}'.encode(encoding)
    server.route("/feed", Answer(body=body, headers={"Content-Type": "text/xml"}))
    assert polling.values("title") == ["日本"]


def test_an_unchanged_feed_costs_a_304_but_is_read_whole_daily(server, polling):
    full = Answer(body=rss(dated(1)), headers={"Last-Modified": "Fri, 01 Jan 2021 00:00:00 GMT"})
    server.route("/feed", lambda request: Answer(304) if request.headers["if-modified-since"] else full)
    assert polling.values("title") == ["1"]
    assert (polling.items(), polling.asked) == ([], set())
    assert (polling.items(after=86_400), polling.asked) == ([], {"1"})


@pytest.mark.parametrize(
    ("label", "codec", "title"),
    [("Shift_JIS", "cp932", "①髙橋の請求書"), ("EUC-JP", "euc_jis_2004", "①請求書"), ("GBK", "gb18030", "发票€")],
)
@pytest.mark.parametrize("media_type", ["application/rss+xml", "text/xml", "text/xml; charset={}"])
def test_a_label_means_what_windows_writes_under_it(server, polling, label, codec, title, media_type):
    body = f'<?xml version="1.0" encoding="{label}"?>{rss({"title": title})}'.encode(codec)
    server.route("/feed", Answer(body=body, headers={"Content-Type": media_type.format(label)}))
    assert polling.values("title") == [title]


def test_entries_that_are_taken_for_old_without_proof_are_recorded(polling, publish):
    polling.since = START
    assert publish({"title": "undated"}, dated(10)) == []
    assert publish({"title": "undated"}, dated(5)) == []
    assert [item.fields["title"] for item in polling.doubtful] == ["undated", "5"]

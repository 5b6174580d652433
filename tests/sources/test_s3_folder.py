from dataclasses import replace

import pytest

from tests.support.polling import Polling
from tests.support.web_server import Answer, WebServer
from tickwork.model.connection import Connection
from tickwork.network import guard
from tickwork.network.http import fetch
from tickwork.sources.base import SourceError
from tickwork.sources.files import FilesSource

INBOX = FilesSource(path="s3://inbox/in", connection="s3")


@pytest.fixture(scope="module")
def s3():
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield Connection("s3", f"http://127.0.0.1:{server.get_host_and_port()[1]}", "id", "secret")
    server.stop()


def put(s3, path, content=b""):
    headers = {"Content-Type": "application/octet-stream"}
    signed = {"Authorization": "AWS4-HMAC-SHA256 Credential=id/20270101/us-east-1/s3/aws4_request", **headers}
    fetch("PUT", f"{s3.url}/{path}", trusted=True, data=content, headers=signed).raise_for_status()


def test_new_and_replaced_objects_run_once(s3):
    put(s3, "inbox")
    polling = Polling(INBOX, s3)
    assert polling.items() == []
    for path in ("in/請求 1.pdf", "in/sub/b", "inner/c"):
        put(s3, f"inbox/{path}", b"one")
    [item] = polling.items()
    assert (item.fields["path"], list(item.files.values())) == ("s3://inbox/in/請求 1.pdf", [b"one"])
    assert polling.items() == []
    put(s3, "inbox/in/請求 1.pdf", b"two")
    assert [list(item.files.values()) for item in polling.items()] == [[b"two"]]
    recursive = Polling(INBOX.model_copy(update={"recursive": True}), s3)
    assert sorted(recursive.values("relative_path")) == ["sub/b", "請求 1.pdf"]


def test_a_missing_bucket_is_not_an_empty_one(s3):
    with pytest.raises(SourceError, match="bucket does not exist"):
        Polling(FilesSource(path="s3://absent", connection="s3"), s3).items()


def test_the_connection_is_bound_and_guarded_on_every_socket(monkeypatch):
    with WebServer() as server:
        connection = Connection("s3", server.url(), "id", "secret")
        with pytest.raises(SourceError, match="may only be sent"):
            Polling(INBOX, replace(connection, url=server.url("/other"))).items()
        with pytest.raises(SourceError, match="access key id"):
            Polling(INBOX, replace(connection, secret="")).items()
        with pytest.raises(SourceError, match="loopback"):
            Polling(INBOX, connection, trusted=False).items()
        verdicts = [True]
        monkeypatch.setattr(guard, "is_public", lambda _: bool(verdicts) and verdicts.pop())
        with pytest.raises(SourceError, match="loopback"):
            Polling(INBOX, connection, trusted=False).items()
        assert server.accepted == 0


def test_a_web_page_is_not_an_empty_bucket():
    with WebServer() as server:
        server.route("*", Answer(body="<html><p>Welcome</p></html>"))
        with pytest.raises(SourceError, match="not a list of objects"):
            Polling(INBOX, Connection("s3", server.url(), "id", "secret")).items()

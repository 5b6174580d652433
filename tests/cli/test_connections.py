import io
import threading
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx2
import pytest

from tests.support.google_consent import local_google  # noqa: F401
from tickwork.cli import connections

pytestmark = pytest.mark.one_database


@pytest.fixture
def pipe(monkeypatch):
    def pipe(content):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))

    return pipe


def read(rig, name):
    return rig.installation.vault.connections_of(rig.caller.workspace.id).get(name)


@pytest.mark.parametrize("saved", [b"%s", b"%s\n", b"%s\r\n\r\n", b"\xef\xbb\xbf%s\n"])
def test_a_piped_secret_loses_only_its_line_break(tickwork, rig, pipe, saved):
    pipe(saved % " 合言葉 ".encode())
    assert tickwork("connection", "add", "api", "--url", "https://api.example", "--header", "X-Key").code == 0
    assert (read(rig, "api").secret, read(rig, "api").header) == (" 合言葉 ", "X-Key")


def test_values_go_in_and_no_command_shows_them(tickwork, rig, tmp_path, monkeypatch):
    monkeypatch.setenv("PW", "hush-1")
    (tmp_path / "id").write_bytes(b"hush-2\r\nmore\r\n")
    fields = ["--field", "region=hush=3", "--field-env", "token=PW", "--field-file", f"private_key={tmp_path}/id"]
    shown = [tickwork("connection", "add", "files", "--username", "hush-4", "--secret-env", "PW", *fields)]
    shown += [tickwork(*line.split()) for line in ("key rotate", "connection list", "connection list --json", "audit")]
    assert {each.code for each in shown} == {0} and "hush" not in str(shown)
    assert read(rig, "files").extra == {"region": "hush=3", "token": "hush-1", "private_key": "hush-2\nmore"}
    assert tickwork("connection", "remove", "files").code == 0
    assert tickwork.json("connection", "list") == []


@pytest.mark.parametrize(
    ("content", "options", "reason"),
    [
        (b"", [], "the secret is empty"),
        (b"\xffhush", [], "not UTF-8"),
        (b"hush" * 100_000, [], "at most"),
        (b"", ["--secret-env", "hush"], "not set"),
        (b"x", ["--field", "hush"], "a field's name"),
    ],
    ids=["empty", "binary", "long", "unset", "no-equals"],
)
def test_bad_input_is_explained_without_the_secret(tickwork, pipe, content, options, reason):
    pipe(content)
    finished = tickwork("connection", "add", "api", "--url", "https://api.example", *options)
    assert finished.code == 2 and reason in finished.err and "hush" not in finished.err


@pytest.mark.parametrize("paste", [False, True])
def test_google_sign_in_by_redirect_or_pasted_address(tickwork, rig, google, pipe, monkeypatch, paste):
    def visit(back, answer):
        with httpx2.Client(trust_env=False, timeout=60) as browser:
            for address in (f"{back}favicon.ico", f"{back}?state=other&code=x", answer):
                browser.get(address)

    def person(message):
        for url in [word for word in message.split() if word.startswith(google.url("/consent"))]:
            back = dict(parse_qsl(urlsplit(url).query))["redirect_uri"]
            answer = f"{back}?{urlencode(google.approve(url))}"
            if paste:
                pipe(f"{answer}\n".encode())
            else:
                threading.Thread(target=visit, args=(back, answer), daemon=True).start()

    monkeypatch.setattr(connections, "say", person)
    pipe(b"client-secret\n")
    finished = tickwork("connection", "google", "office", "--client-id", "id", *["--paste"] * paste)
    assert finished.code == 0, finished.err
    extra = read(rig, "office").extra
    assert (extra["refresh_token"], extra["client_secret"]) == (google.refresh_token, "client-secret")

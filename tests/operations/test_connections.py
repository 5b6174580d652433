from dataclasses import replace

import pytest

from tickwork.model.errors import ForbiddenError, InvalidInputError
from tickwork.model.roles import Role
from tickwork.operations.accounts import authenticate, create_token, set_host_access
from tickwork.operations.connections import list_connections, remove_connection, save_connection
from tickwork.operations.editing import create_workflow

OAUTH = {"token_url": "https://id.example/token", "client_secret": "hush-hush", "refresh_token": "hush-again"}
USES_DB = "{id: backup, steps: [{shell: 'true', env: {PW: {connection: db}}}]}"


@pytest.fixture(autouse=True)
def _own_data_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))


@pytest.fixture
def editor(rig):
    return replace(rig.caller, role=Role.EDITOR, is_administrator=False)


def read(rig, name="api"):
    return rig.installation.vault.connections_of(rig.caller.workspace.id).get(name)


def test_what_is_left_out_stays_and_what_is_emptied_goes(rig, editor):
    save_connection(editor, "api", url="https://api.example", username="ana", secret="hush", extra={"a": "1", "b": "2"})
    assert save_connection(editor, "api", username="", extra={"a": "", "c": "3"}).fields == ["secret", "b", "c"]
    assert (read(rig).url, read(rig).secret, read(rig).extra) == ("https://api.example", "hush", {"b": "2", "c": "3"})
    assert save_connection(editor, "api", secret="new", replace=True).fields == ["secret"]


@pytest.mark.one_database
@pytest.mark.parametrize(
    "change",
    [
        {"url": "https://mine.example"},
        {"url": "https://api.example"},
        {"url": ""},
        {"header": "Host"},
        {"extra": {"token_url": "https://mine.example"}},
        {"extra": {"host_key": "SHA256:mine"}},
    ],
)
def test_a_new_destination_takes_every_secret_again(rig, editor, change):
    save_connection(editor, "api", url="https://api.example/v1", secret="hush", extra=OAUTH)
    before = read(rig)
    with pytest.raises(InvalidInputError, match="give client_secret, refresh_token, secret"):
        save_connection(editor, "api", **change)
    with pytest.raises(InvalidInputError, match="give client_secret, refresh_token"):
        save_connection(editor, "api", **change, secret="mine")
    assert read(rig) == before
    extra = {"client_secret": "mine", "refresh_token": "", **change.get("extra", {})}
    save_connection(editor, "api", **change | {"secret": "mine", "extra": extra})
    assert "hush" not in f"{read(rig).secret}{read(rig).extra}"


@pytest.mark.one_database
def test_only_host_access_binds_a_private_address(rig):
    token = create_token(rig.caller, "editor", "editor").token
    editor = authenticate(rig.installation, token)
    for host in ("127.0.0.1", "10.1.2.3:8080", "[::1]", "[::ffff:10.0.0.1]", "LocalHost.", "2130706433", "0x7f.1"):
        for parts in ({"url": f"imap://{host}"}, {"extra": {"token_url": f"http://{host}/token"}}):
            with pytest.raises(ForbiddenError, match="private"):
                save_connection(editor, "api", **parts)
    set_host_access(rig.caller, "default", True)
    save_connection(authenticate(rig.installation, token), "api", url="http://10.1.2.3", secret="first")
    assert save_connection(editor, "api", secret="renewed").url == "http://10.1.2.3"


def test_an_editor_cannot_choose_what_a_trusted_workflow_is_given(rig, editor):
    rig.apply(USES_DB)
    with pytest.raises(ForbiddenError, match='"backup"'):
        save_connection(editor, "db", secret="before anyone else")
    assert save_connection(rig.caller, "db", secret="real").used_by == ["backup"]
    for change in (remove_connection, lambda *both: save_connection(*both, secret="mine", replace=True)):
        with pytest.raises(ForbiddenError):
            change(editor, "db")
    create_workflow(editor, {"id": "own", "steps": [{"http": {"url": "/", "connection": "api"}}]})
    assert save_connection(editor, "api", url="https://api.example", secret="mine").used_by == ["own"]


def test_a_run_that_began_on_an_earlier_version_still_protects_its_connection(rig, editor):
    rig.apply("{id: backup, retries: 1, steps: [{shell: 'false', env: {PW: {connection: db}}}]}")
    rig.start("backup")
    rig.node().settle()
    rig.apply("{id: backup, steps: [{text: nothing}]}")
    with pytest.raises(ForbiddenError):
        save_connection(editor, "db", secret="mine")


@pytest.mark.one_database
def test_bad_values_are_refused_without_being_repeated(rig):
    for field, parts in [
        ("url", {"url": "https://ana:hush@api.example"}),
        ("url", {"url": "https://api.example/?key=hush"}),
        ("url", {"url": "hush.example"}),
        ("url", {"url": "https://api.example:hush"}),
        ("url", {"url": "https://[hush"}),
        ("header", {"header": "X-Key: hush"}),
        ("secret", {"secret": "hush\0"}),
        ("secret", {"secret": "hush" * 5000}),
        ("secret", {}),
        ("username", {"username": "hush\ud800"}),
        ("extra", {"extra": {"hush hush": "x"}}),
        ("extra", {"extra": {"secret": "hush"}}),
        ("extra", {"extra": {"token_url": "hush"}}),
    ]:
        with pytest.raises(InvalidInputError) as refusal:
            save_connection(rig.caller, "api", **parts)
        assert refusal.value.field == field and "hush" not in str(refusal.value)
    assert list_connections(rig.caller) == []

import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select, update

from tests.support.web_server import Answer, WebServer
from tickwork.model.errors import ConflictError, NotFoundError, SetupError
from tickwork.operations.accounts import create_workspace, in_workspace
from tickwork.operations.caller import local_caller
from tickwork.operations.connections import forget_key, list_connections, remove_connection, rotate_key, save_connection
from tickwork.operations.installation import Installation
from tickwork.operations.webhooks import check_address, webhook_address
from tickwork.store.tables.workspaces import connections

SECRET = "s3cr3t-välue/+"


@pytest.fixture(autouse=True)
def _own_data_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))


def read(caller, name="db"):
    return caller.installation.vault.connections_of(caller.workspace.id).get(name)


def test_the_key_file_is_private_and_made_on_first_need(rig):
    file = rig.installation.vault.keys.file
    assert list_connections(rig.caller) == [] and not file.exists()
    save_connection(rig.caller, "db", username="postmaster", secret=SECRET, extra={"token": "t0ken-value"})
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert (read(rig.caller).secret, read(rig.caller).extra) == (SECRET, {"token": "t0ken-value"})
    with rig.database.read() as tx:
        row = str(tx.execute(select(connections)).one())
    assert not any(value in row for value in (SECRET, "postmaster", "t0ken-value"))


@pytest.mark.one_database
def test_a_missing_key_is_explained_and_never_replaced(rig):
    save_connection(rig.caller, "db", secret=SECRET)
    file = rig.installation.vault.keys.file
    file.unlink()
    for use in (read, rotate_key, lambda caller: save_connection(caller, "new", secret="x")):
        with pytest.raises(SetupError, match=r"tickwork\.db\.key is missing"):
            use(rig.caller)
    assert not file.exists()
    assert remove_connection(rig.caller, "db").fields == ["secret"]


def test_only_a_lost_key_can_be_forgotten(rig):
    rig.apply("{id: deploy, triggers: [{id: hook, webhook: {}}], steps: [{text: hello}]}")
    address = webhook_address(rig.caller, "deploy", "hook").url
    save_connection(rig.caller, "db", secret=SECRET)
    rotate_key(rig.caller)
    assert webhook_address(rig.caller, "deploy", "hook").url == address
    rig.configure(key="set by mistake")
    with pytest.raises(SetupError, match="unset TICKWORK_KEY"):
        read(rig.caller)
    for settings in ({"key": "set by mistake"}, {}):
        rig.configure(**settings)
        with pytest.raises(ConflictError, match="no key is missing"):
            forget_key(rig.caller)
    rig.installation.vault.keys.file.unlink()
    assert forget_key(rig.caller) == {"default": ["db"]}
    check_address(rig.installation, address.rpartition("/")[2])
    save_connection(rig.caller, "db", secret="anew")
    assert read(rig.caller).secret == "anew"


@pytest.mark.one_database
def test_a_wrong_key_can_neither_read_nor_add(rig):
    rig.configure(key="right, with a comma")
    save_connection(rig.caller, "db", secret=SECRET)
    rig.configure(key="right")
    for use in (read, lambda caller: save_connection(caller, "new", secret="x")):
        with pytest.raises(SetupError, match="TICKWORK_KEY is another"):
            use(rig.caller)


@pytest.mark.one_database
@pytest.mark.parametrize("saved", [b"\xef\xbb\xbf%s\r\n", b"\n %s ", b"%s"])
def test_a_key_file_may_be_saved_by_any_editor(rig, saved):
    rig.configure(key="鍵 one")
    save_connection(rig.caller, "db", secret=SECRET)
    rig.configure()
    rig.installation.vault.keys.file.write_bytes(saved % "鍵 one".encode())
    assert read(rig.caller).secret == SECRET


@pytest.mark.one_database
@pytest.mark.parametrize(
    "edit", [{"url": "https://elsewhere.example"}, {"name": "mine"}, {"workspace_id": 2}, {"sealed": "rubbish"}]
)
def test_a_row_that_was_edited_in_the_database_does_not_open(rig, edit):
    create_workspace(rig.caller, "other")
    save_connection(rig.caller, "db", url="https://api.example", secret=SECRET)
    rig.database.transact(lambda tx: tx.execute(update(connections).values(edit)))
    with pytest.raises(SetupError, match="altered"):
        rig.installation.vault.connections_of(edit.get("workspace_id", 1)).get(edit.get("name", "db"))


def test_a_running_node_follows_a_rotation_and_the_old_key_is_then_useless(rig):
    create_workspace(rig.caller, "other")
    other = in_workspace(rig.caller, "other")
    save_connection(rig.caller, "db", secret=SECRET)
    with pytest.raises(NotFoundError):
        read(other)
    save_connection(other, "db", secret="theirs")
    file, elsewhere = rig.installation.vault.keys.file, Installation(rig.installation.settings)
    assert rotate_key(local_caller(elsewhere)) == 2
    elsewhere.database.close()
    new, old = file.read_text().split()
    file.write_text(new)
    assert [read(rig.caller).secret, read(other).secret] == [SECRET, "theirs"]
    file.write_text(old)
    with pytest.raises(SetupError, match="does not hold it"):
        read(rig.caller)


def test_a_rotation_that_dies_before_its_commit_loses_nothing(rig):
    save_connection(rig.caller, "db", secret=SECRET)
    with pytest.raises(KeyboardInterrupt), rig.database.write() as tx:
        rig.installation.vault.rotate(tx)
        raise KeyboardInterrupt
    assert read(rig.caller).secret == SECRET
    assert rotate_key(rig.caller) == 1
    assert read(rig.caller).secret == SECRET


def test_connections_saved_during_a_rotation_end_up_under_the_new_key(rig):
    save_connection(rig.caller, "db", secret=SECRET)
    with ThreadPoolExecutor(4) as pool:
        saves = [pool.submit(save_connection, rig.caller, f"c{n}", secret=SECRET) for n in range(4)]
        rotation = pool.submit(rotate_key, rig.caller)
        saves += [pool.submit(save_connection, rig.caller, f"c{n}", secret=SECRET) for n in range(4, 8)]
    assert rotation.result() >= 1
    file = rig.installation.vault.keys.file
    file.write_text(file.read_text().split()[0])
    assert {read(rig.caller, each.result().name).secret for each in saves} == {SECRET}


@pytest.mark.one_database
def test_keys_from_the_environment_rotate_without_stranding_a_node(rig):
    rig.configure(key="old")
    save_connection(rig.caller, "db", secret=SECRET)
    with pytest.raises(SetupError, match="in use already"):
        rotate_key(rig.caller)
    rig.configure(key="new\nold")
    save_connection(rig.caller, "early", secret="early")
    rig.configure(key="old")
    assert read(rig.caller, "early").secret == "early"
    rig.configure(key="new\nold")
    assert rotate_key(rig.caller) == 2
    rig.configure(key="new")
    assert read(rig.caller).secret == SECRET


@pytest.mark.one_database
def test_a_rotated_token_is_kept_unless_the_connection_was_pointed_elsewhere(rig):
    save_connection(rig.caller, "db", extra={"token_url": "https://real.example", "refresh_token": "first"})
    held = rig.installation.vault.connections_of(rig.caller.workspace.id)
    held.get("db")
    held.update_extra("db", {"refresh_token": "second"})
    assert read(rig.caller).extra["refresh_token"] == "second"
    save_connection(rig.caller, "db", extra={"token_url": "https://other.example", "refresh_token": "theirs"})
    held.get("db")
    held.update_extra("db", {"refresh_token": "third"})
    assert read(rig.caller).extra["refresh_token"] == "theirs"


@pytest.mark.one_database
def test_real_steps_get_the_secret_and_history_does_not(rig, tmp_path, monkeypatch):
    monkeypatch.setenv("TICKWORK_KEY", "the-key-itself")
    rig.configure()
    with WebServer() as server:
        server.route("/echo", lambda request: Answer(json={"got": request.headers["authorization"]}))
        server.route("/refuse", lambda request: Answer(403, f"no: {request.headers['authorization']}"))
        save_connection(rig.caller, "db", secret=SECRET)
        save_connection(rig.caller, "api", url=server.url(), secret="bearer-value")
        rig.apply(f"""
            id: shell
            steps:
              - shell: printf %s "$PW$TICKWORK_KEY" > {tmp_path}/got; echo "out $PW"
                env: {{PW: {{connection: db}}}}
            ---
            id: shell-fails
            steps: [{{shell: 'echo "bad $PW" >&2; exit 3', env: {{PW: {{connection: db}}}}}}]
            ---
            id: http
            steps: [{{http: {{url: /echo, connection: api}}}}]
            ---
            id: http-fails
            steps: [{{http: {{url: /refuse, connection: api}}}}]
        """)
        ids = [rig.start(name) for name in ("shell", "shell-fails", "http", "http-fails")]
        rig.node().settle()
    assert (tmp_path / "got").read_bytes() == os.fsencode(SECRET)
    assert {request.headers["authorization"] for request in server.requests} == {"Bearer bearer-value"}
    runs = [rig.run(each) for each in ids]
    assert [run.state for run in runs] == ["succeeded", "failed"] * 2
    assert runs[0].result == "out ***" and "Bearer ***" in str(runs[2].result)
    assert "bad ***" in rig.output(ids[1]) and "***" in runs[3].reason
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("tickwork.db*") if file.is_file())
    assert b"s3cr3t" not in stored and b"bearer-value" not in stored

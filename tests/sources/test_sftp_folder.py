import asyncio
import threading
from dataclasses import dataclass, replace

import asyncssh
import pytest

from tests.support.polling import Polling
from tickwork.model.connection import Connection
from tickwork.sources.base import SourceError
from tickwork.sources.files import FilesSource

CLIENT_KEY = asyncssh.generate_private_key("ssh-ed25519")


@dataclass
class Sftp:
    connection: Connection
    passwords: list

    def polling(self, folder="/in", trusted=True, **changes):
        source = FilesSource(path=self.connection.url + folder, connection="box", recursive=True)
        return Polling(source, replace(self.connection, **changes), trusted=trusted)


@pytest.fixture
def sftp(tmp_path):
    (tmp_path / "in/sub").mkdir(parents=True)
    host_key = asyncssh.generate_private_key("ssh-ed25519")
    passwords = []

    class Server(asyncssh.SSHServer):
        def password_auth_supported(self):
            return True

        def validate_password(self, username, password):
            passwords.append(password)
            return password == "right"

    async def listen():
        return await asyncssh.listen(
            "127.0.0.1",
            0,
            server_factory=Server,
            server_host_keys=[host_key],
            authorized_client_keys=asyncssh.import_authorized_keys(CLIENT_KEY.export_public_key().decode()),
            sftp_factory=lambda channel: asyncssh.SFTPServer(channel, chroot=bytes(tmp_path)),
            gss_host=None,
        )

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(listen())
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    url = f"sftp://127.0.0.1:{server.get_port()}"
    yield Sftp(Connection("box", url, "ann", "right", extra={"host_key": host_key.get_fingerprint()}), passwords)
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    server.close()
    loop.run_until_complete(asyncio.sleep(0))
    loop.close()


def test_a_file_runs_once_it_stops_growing(sftp, tmp_path):
    polling = sftp.polling()
    content = bytes(range(256)) * 400
    for written in (content[:10], content):
        (tmp_path / "in/sub/請求 #1.pdf").write_bytes(written)
        assert polling.items() == []
    [item] = polling.items()
    assert (item.fields["relative_path"], list(item.files.values())) == ("sub/請求 #1.pdf", [content])
    assert polling.items() == []


def test_a_private_key_signs_in(sftp, tmp_path):
    (tmp_path / "in/a").touch()
    extra = {**sftp.connection.extra, "private_key": CLIENT_KEY.export_private_key().decode()}
    assert sftp.polling(secret="", extra=extra).sample().fields["name"] == "a"


def test_the_password_goes_only_to_the_named_server_and_folder(sftp):
    url = sftp.connection.url
    for polling, message in [
        (sftp.polling(extra={}), "shows the host key SHA256:"),
        (sftp.polling(extra={"host_key": "SHA256:other"}), "not the host_key"),
        (sftp.polling(url=url.replace("127.0.0.1", "localhost")), "under its own url"),
        (sftp.polling("/in/../x", url=f"{url}/in"), "under its own url"),
        (sftp.polling(trusted=False), "loopback"),
    ]:
        with pytest.raises(SourceError, match=message):
            polling.items()
    assert sftp.passwords == []


def test_failures_name_their_cause(sftp):
    with pytest.raises(SourceError, match="refused the sign-in"):
        sftp.polling(secret="wrong").items()
    with pytest.raises(SourceError, match=r"cannot list .*/gone/: No such file"):
        sftp.polling("/gone").items()

"""A real Dovecot on loopback, and mailboxes on it.

@pytest.fixture(scope="module")
def dovecot():
    with running_dovecot() as server:
        yield server

account = dovecot.new_account()
account.deliver(make_mail("Hello! Bob!"))
"""

import grp
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime, make_msgid
from pathlib import Path

import pytest
import trustme
from imapclient import IMAPClient

from tickwork.model.connection import Connection

PASSWORD = "open-sesame"

_CONFIG = """
base_dir = {root}/run
state_dir = {root}/state
log_path = {root}/log
protocols = imap
listen = 127.0.0.1
ssl = {ssl}
ssl_cert = <{root}/server.pem
ssl_key = <{root}/server.pem
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
first_valid_uid = 1
first_valid_gid = 0
mail_location = maildir:~/Maildir
mail_fsync = never
mail_max_userip_connections = 1000
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={root}/home/%u
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  service_count = 0
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""


def make_mail(subject="Hello", body="Hi.", *, sender="Alice <alice@example.com>", to="office@example.com", files=None):
    """A well-formed mail as bytes. `files` maps names to contents."""
    mail = EmailMessage(policy=SMTP)
    mail["From"], mail["To"], mail["Subject"] = sender, to, subject
    mail["Date"] = format_datetime(datetime.now(UTC))
    mail["Message-ID"] = make_msgid(domain="example.com")
    mail.set_content(body)
    for name, content in (files or {}).items():
        subtype = "pdf" if name.endswith(".pdf") else "octet-stream"
        mail.add_attachment(content, maintype="application", subtype=subtype, filename=name)
    return mail.as_bytes()


class Account:
    """One user's mail. It is changed through IMAP, as another mail program would."""

    def __init__(self, server):
        self.server = server
        self.username = f"user-{uuid.uuid4().hex[:12]}@example.com"
        self.password = PASSWORD
        self.url = f"imap://127.0.0.1:{server.port}"
        self.maildir = server.root / "home" / self.username / "Maildir"

    def connection(self, name="office"):
        return Connection(name, self.url, self.username, self.password)

    @contextmanager
    def client(self):
        with IMAPClient("127.0.0.1", self.server.port, ssl=False, timeout=60) as client:
            client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            client.normalise_times = False
            client.login(self.username, self.password)
            yield client

    def deliver(self, *mails, folder="INBOX", at=None):
        """Add raw mails, each with its own Received line. `at` is their arrival time in milliseconds."""
        arrived = None if at is None else datetime.fromtimestamp(at // 1000, UTC)
        stamp = format_datetime(arrived or datetime.now(UTC))
        with self.client() as client:
            if not client.folder_exists(folder):
                client.create_folder(folder)
            for mail in mails:
                received = f"Received: by mx.example.com id {uuid.uuid4().hex}; {stamp}\r\n"
                client.append(folder, received.encode() + mail, msg_time=arrived)

    def flags(self, folder="INBOX"):
        with self.client() as client:
            client.select_folder(folder, readonly=True)
            return [set(flags) - {rb"\Recent"} for flags in client.get_flags(client.search()).values()]

    def delete_newest(self, folder="INBOX"):
        with self.client() as client:
            client.select_folder(folder)
            client.delete_messages([max(client.search())])
            client.expunge()

    def recreate(self, *, restore=True, keep_dates=True):
        """Give INBOX a new UIDVALIDITY and new UIDs. Returns the mails that it held, for a later `restore`."""
        with self.client() as client:
            validity = client.select_folder("INBOX", readonly=True)[b"UIDVALIDITY"]
            fetched = client.fetch(client.search(), ["BODY.PEEK[]", "INTERNALDATE"]).values()
            mails = [(each[b"BODY[]"], each[b"INTERNALDATE"] if keep_dates else None) for each in fetched]
        for path in [*self.maildir.glob("dovecot[.-]index*"), *self.maildir.glob("dovecot.list.index*")]:
            path.unlink(missing_ok=True)
        for path in [*self.maildir.glob("cur/*"), *self.maildir.glob("new/*")]:
            path.unlink()
        (self.maildir / "dovecot-uidlist").write_text(f"3 V{validity + 1} N1\n")
        if restore:
            self.restore(mails)
        return mails

    def restore(self, mails):
        with self.client() as client:
            for mail, arrived in mails:
                client.append("INBOX", mail, msg_time=arrived)


class Dovecot:
    """`port` offers STARTTLS and `tls_port` speaks TLS when started with `tls=True`; `ca_file` signs for both."""

    def __init__(self, root, tls):
        self.root = root
        self.ca_file = root / "ca.pem"
        with ExitStack() as stack:
            listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(2)]
            self.port, tls_port = (each.getsockname()[1] for each in listeners)
        self.tls_port = tls_port if tls else 0

    def new_account(self):
        return Account(self)


@contextmanager
def running_dovecot(*, tls=False):
    program = shutil.which("dovecot", path=f"{os.environ.get('PATH', '')}:/usr/sbin:/usr/local/sbin")
    if program is None:
        pytest.skip("dovecot is not installed (Debian: dovecot-imapd)")
    # Not pytest's tmp_path: socket paths must be short, and Dovecot gives up root before it reads mail.
    with tempfile.TemporaryDirectory(prefix="dovecot-", ignore_cleanup_errors=True) as folder:
        server = Dovecot(Path(folder), tls)
        process = subprocess.Popen([program, "-F", "-c", _configure(server)])
        try:
            _wait_for_greeting(server, process)
            yield server
        finally:
            process.terminate()
            process.wait(30)


def _configure(server):
    root = server.root
    owner = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
    root.chmod(0o755)
    (root / "home").mkdir()
    os.chown(root / "home", owner.pw_uid, owner.pw_gid)
    authority = trustme.CA()
    authority.cert_pem.write_to_path(server.ca_file)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(root / "server.pem")
    config = _CONFIG.format(
        root=root,
        user=owner.pw_name,
        group=grp.getgrgid(owner.pw_gid).gr_name,
        port=server.port,
        tls_port=server.tls_port,
        ssl="yes" if server.tls_port else "no",
        password=PASSWORD,
    )
    (root / "dovecot.conf").write_text(config)
    return root / "dovecot.conf"


def _wait_for_greeting(server, process):
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        try:
            with socket.create_connection(("127.0.0.1", server.port), timeout=30) as probe:
                if probe.recv(4) == b"* OK":
                    return
        except ConnectionError:
            time.sleep(0.02)
    log = server.root / "log"
    raise RuntimeError(f"dovecot did not start: {log.read_text() if log.exists() else 'see standard error'}")

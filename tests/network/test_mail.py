"""Mail settings, TLS and signing in, against a real SMTP server."""

import asyncio
import socket

import pytest
import trustme

from tests.support.smtp import SmtpServer
from tickwork.model.errors import SetupError
from tickwork.model.settings import Settings
from tickwork.network import mail
from tickwork.network.errors import NetworkError
from tickwork.network.mail import Mail, MailRefusedError, mail_server, may_send_mail, may_send_password, send_mail


def send(url, to="ana@example.com", **options):
    return asyncio.run(send_mail(mail_server(Settings(smtp_url=url)), Mail([to], "Hello", "Hi"), **options))


def signed(server, password="p%40ss"):
    return server.url.replace("//", f"//bot@example.com:{password}@")


@pytest.mark.parametrize("implicit_tls", [False, True])
def test_tls_is_used_and_its_certificate_verified(implicit_tls, tmp_path, monkeypatch):
    authority = trustme.CA()
    with SmtpServer(authority.issue_cert("127.0.0.1"), implicit_tls, password="p@ss") as server:
        with pytest.raises(NetworkError, match="certificate that cannot be trusted"):
            send(signed(server))
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        send(signed(server))
    (got,) = server.mails
    assert (got.encrypted, got.login) == (True, ("bot@example.com", "p@ss"))
    assert got.message["From"] == "Tickwork <bot@example.com>"


def test_a_password_goes_in_clear_to_loopback_alone(monkeypatch):
    assert may_send_password("::1", encrypted=False) and may_send_password("192.0.2.1", encrypted=True)
    assert not may_send_password("192.0.2.1", encrypted=False)
    with SmtpServer(password="p@ss") as server:
        send(signed(server))
        with pytest.raises(NetworkError, match="STARTTLS"):
            send(signed(server) + "?starttls=always")
        monkeypatch.setattr(mail, "may_send_password", lambda peer, encrypted: encrypted)
        with pytest.raises(NetworkError, match="the password was not sent"):
            send(signed(server))
    assert len(server.mails) == 1


def test_mail_goes_in_clear_to_a_public_address_only_when_told_to(monkeypatch):
    assert may_send_mail("10.0.0.5", encrypted=False) and may_send_mail("1.2.3.4", encrypted=True)
    assert not may_send_mail("1.2.3.4", encrypted=False)
    monkeypatch.setattr(mail, "may_send_mail", lambda peer, encrypted: encrypted)
    with SmtpServer() as server:
        with pytest.raises(NetworkError, match="offers no TLS"):
            send(server.url)
        send(server.url + "?starttls=never")
    assert len(server.mails) == 1


def test_a_wrong_password_is_the_servers_trouble_and_is_not_repeated():
    with SmtpServer(password="p@ss") as server, pytest.raises(NetworkError, match="535") as raised:
        send(signed(server, "mistyped"))
    assert not isinstance(raised.value, MailRefusedError) and "mistyped" not in str(raised.value)


def test_a_quiet_server_times_out():
    with socket.create_server(("127.0.0.1", 0)) as quiet, pytest.raises(NetworkError, match="did not answer in time"):
        send(f"smtp://127.0.0.1:{quiet.getsockname()[1]}", timeout=0.05)


def test_an_address_need_not_be_ascii():
    with SmtpServer() as server:
        send(server.url, "山田@example.com")
    assert server.mails[0].recipients == ["山田@example.com"]


@pytest.mark.parametrize(
    "url",
    ["mail.example.com", "http://h", "smtp://", "smtp://h:x", "smtp://u:hunter/2@h", "smtp://h?tls", "smtp://a..b"],
)
def test_a_malformed_url_is_explained_without_its_password(url):
    with pytest.raises(SetupError, match="TICKWORK_SMTP_URL") as raised:
        mail_server(Settings(smtp_url=url))
    assert "hunter" not in str(raised.value)

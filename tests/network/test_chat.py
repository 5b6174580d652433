"""Which Apprise URLs an untrusted workflow may use. Nothing is sent here."""

import io
import logging

import pytest

from tickwork.model.connection import Connection
from tickwork.network.chat import open_service
from tickwork.network.errors import AddressRefusedError, NetworkError


def opened(url, trusted=False):
    return open_service(Connection("ops", secret=url), trusted=trusted)


@pytest.mark.parametrize(
    "url",
    [
        "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ?redirect=yes&verify=no",
        "https://hooks.slack.com/services/T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ",
        "workflows://prod-1.westus.logic.azure.com:443/abc123/signature",
        "dingtalk://abcdef123456",
        "feishu://abcdef123456",
        "wecombot://abcdef123456",
    ],
)
def test_hosted_services_are_open_to_everyone(url):
    service = opened(url)
    assert (service.redirects, service.verify_certificate) == (False, True)


@pytest.mark.parametrize(
    "url",
    [
        "json://127.0.0.1/hook",
        "syslog://",
        "mailto://user:secret@localhost",
        "workflows://localhost/abc123/signature",
        "workflows://a.logic.azure.com@localhost/abc123/signature",
        "workflows://a.logic.azure.com.example.com/abc123/signature",
    ],
)
def test_other_schemes_and_hosts_take_a_trusted_workflow(url):
    with pytest.raises(AddressRefusedError, match="administrator"):
        opened(url)


def test_an_untrusted_url_cannot_name_a_file(tmp_path):
    (template := tmp_path / "card.json").write_text("{}")
    url = f"workflows://prod-1.westus.logic.azure.com/abc123/signature?template={template}"
    assert opened(url, trusted=True).template
    for spelling in ("template", "TEMPLATE", "%74emplate"):
        with pytest.raises(AddressRefusedError, match="template file"):
            opened(url.replace("?template", f"?{spelling}"))


def test_an_unusable_url_is_not_repeated(monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler(log := io.StringIO())])
    with pytest.raises(NetworkError, match="not a usable Apprise URL") as raised:
        opened("nonsense://hunter2", trusted=True)
    assert "hunter2" not in str(raised.value) + log.getvalue()

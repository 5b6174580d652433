"""The guide's commands as they are written, and then a night of its jobs."""

import shlex
import shutil
from pathlib import Path

import pytest

from tests.support.scheduling import found, live_through
from tests.support.smtp import SmtpServer
from tickwork.engine.alerts.lookout import Lookout
from tickwork.engine.alerts.senders import MailSender

EXAMPLE = Path(__file__).parents[2] / "examples" / "crontab"

pytestmark = pytest.mark.one_database


@pytest.fixture
def guide(monkeypatch, tickwork):
    """Follows the guide up to `serve`, and gives that command and the ones after it."""
    monkeypatch.chdir(shutil.copytree(EXAMPLE, tickwork.folder, dirs_exist_ok=True))
    lines = [line for line in Path("README.md").read_text().splitlines() if line.startswith("tickwork ")]
    importing, trying, *rest = (shlex.split(line, comments=True)[1:] for line in lines)
    imported = tickwork(*importing[:-2])
    assert (imported.code, importing[-2]) == (0, ">")
    Path(importing[-1]).write_text(imported.out)
    assert tickwork(*trying).code == 0
    return rest


def test_the_commands_work_beside_a_server(guide, tickwork):
    serving, *checks = guide
    tickwork.up(*serving, "--slots", "1")
    finished = {command[0]: tickwork(*command) for command in checks}
    assert [each.err for each in finished.values() if each.code] == []
    assert finished["run"].out.strip() == "6"


def test_the_night_job_runs_on_its_machine_and_roots_mail_goes_to_the_given_address(guide, rig):
    with SmtpServer() as smtp:
        rig.configure(smtp_url=smtp.url)
        rig.apply(Path("nightly.yaml").read_text())
        live_through(rig, node := rig.node(labels=["web1"]), "2027-03-02 02:30", zone="Asia/Tokyo")
        rig.service(node, Lookout).step()
        while rig.service(node, MailSender).step() == 0:
            pass
        [mail] = smtp.to("ops@example.com")
    assert "Checked on 2" in mail.body
    assert "succeeded" in found(rig, "02:30", "df-e51a2c")

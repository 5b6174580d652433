"""Real crontabs, imported and run by the engine. Their programs are stand-ins that say how they were called."""

import os
import pwd
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.support.scheduling import live_through
from tests.support.smtp import SmtpServer
from tickwork.engine.alerts.lookout import Lookout
from tickwork.engine.alerts.senders import MailSender
from tickwork.operations.imports import import_crontab

pytestmark = pytest.mark.one_database

CRONTABS = Path(__file__).parents[1] / "definitions" / "crontabs"
STAND_IN = '#!/bin/sh\necho "$(id -un) in $PWD: $*"\necho "TZ=$TZ LEAK=$LEAK"\ncat\n'


@pytest.fixture
def home():
    # Not under tmp_path, which no other user may enter.
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name).resolve()).chmod(0o755)
        for program in ("mail", "report", "shop-queue"):
            (folder / program).write_text(STAND_IN)
            (folder / program).chmod(0o755)
        yield folder


def install(rig, home, name, header="", **options):
    text = f"HOME={home}\nPATH={home}:/usr/bin:/bin\n{header}\n" + (CRONTABS / name).read_text()
    imported = import_crontab(rig.caller, text, **options)
    assert imported.problems == []
    rig.apply(imported.yaml)


def started(rig):
    return [run for run in rig.runs() if run.attempt]


def test_a_job_gets_its_zone_environment_and_input_and_its_output_is_mailed(rig, home, monkeypatch):
    monkeypatch.setenv("LEAK", "from the worker")
    with SmtpServer() as smtp:
        rig.configure(smtp_url=smtp.url)
        install(rig, home, "user-zones.crontab", "MAILTO=ana@example.org")
        live_through(rig, node := rig.node(), "2027-03-02 02:30", zone="Europe/Berlin")
        [run] = started(rig)
        assert rig.output(run.id) == (
            f"{pwd.getpwuid(os.geteuid()).pw_name} in {home}: -s Quota ops@example.org\n"
            "TZ=Asia/Tokyo LEAK=\nHello,\n\nthe disk is 90% full.\n"
        )
        rig.service(node, Lookout).step()
        while rig.service(node, MailSender).step() == 0:
            pass
        [mail] = smtp.to("ana@example.org")
        assert "the disk is 90% full." in mail.body


def test_by_default_a_job_has_crons_shell_path_and_home_and_braces_stay_literal(rig):
    line = """* * * * * false | echo "$SHELL $PATH $PWD" '{{.Names}}'\n"""
    rig.apply(import_crontab(rig.caller, line).yaml)
    live_through(rig, rig.node(), "2027-03-01 09:01")
    [run] = rig.runs()
    assert run.state == "succeeded"
    assert rig.output(run.id) == f"/bin/sh /usr/bin:/bin {pwd.getpwuid(os.geteuid()).pw_dir} {{{{.Names}}}}\n"


@pytest.mark.skipif(
    not shutil.which("bash") or "www-data" not in {each.pw_name for each in pwd.getpwall()},
    reason="needs bash and the user www-data",
)
def test_the_user_column_is_honoured_only_with_allow_user(rig, home):
    install(rig, home, "system-shop.crontab", system=True)
    live_through(rig, node := rig.node(), "2027-03-01 09:03")
    rig.stop(node)
    live_through(rig, rig.node(allow_user=True), "2027-03-01 09:08")
    refused, allowed = started(rig)
    assert (refused.state, "--allow-user" in refused.reason, rig.output(refused.id)) == ("failed", True, "")
    if os.geteuid() == 0:
        assert rig.output(allowed.id).startswith(f"www-data in {home}: --env=prod --quiet\n")
    else:
        assert "only a worker that runs as root" in allowed.reason

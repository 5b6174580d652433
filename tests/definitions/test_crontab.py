import json
from pathlib import Path

import pytest

from tests.support.step_context import PlainContext, run_step
from tickwork.definitions.crontab import read_crontab
from tickwork.definitions.crontab_workflows import convert_crontab
from tickwork.definitions.reading import read_text
from tickwork.definitions.writing import to_yaml

CRONTABS = sorted((Path(__file__).parent / "crontabs").glob("*.crontab"))


def convert(text, system=False, **options):
    return convert_crontab(read_crontab(text, "tab", system=system), **options)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("path", CRONTABS, ids=lambda path: path.stem)
def test_jobs_are_read_as_cron_reads_them(path, newline):
    crontab = read_crontab(path.read_text().replace("\n", newline), system=path.name.startswith("system"))
    assert crontab.problems == []
    assert [job.to_data() for job in crontab.jobs] == json.loads(path.with_suffix(".expected.json").read_text())


@pytest.mark.parametrize("path", CRONTABS, ids=lambda path: path.stem)
def test_every_job_becomes_a_workflow_that_can_be_applied(path):
    conversion = convert(path.read_text(), system=path.name.startswith("system"))
    assert conversion.problems == []
    assert len(conversion.workflows) == len(json.loads(path.with_suffix(".expected.json").read_text()))
    reading = read_text(to_yaml(each.to_data() for each in conversion.workflows))
    assert [document.workflow for document in reading.documents] == conversion.workflows


def test_a_job_keeps_crons_ways():
    text = "MAILTO=a@example.com, b@example.com\nCRON_TZ=Asia/Tokyo\n"
    text += "# 夜間バックアップ\n0 3 * * * db cd /x && bin/backup.sh"
    [workflow] = convert(text, system=True, labels=["db1"]).workflows
    [schedule], [step] = workflow.triggers, workflow.steps
    assert workflow.id.startswith("backup-")
    assert (workflow.title, workflow.labels) == ("夜間バックアップ", ["db1"])
    assert (workflow.notify.on, workflow.recipients) == (["output", "failure"], ["a@example.com", "b@example.com"])
    assert (schedule.timezone, schedule.overlap_policy, schedule.catchup) == ("Asia/Tokyo", "allow", "none")
    assert step.user == "db"


def test_reboot_becomes_a_boot_trigger_and_an_empty_mailto_silence():
    [workflow] = convert('MAILTO=""\n# m h dom mon dow command\n@reboot start').workflows
    assert (workflow.triggers[0].kind, workflow.notify.on, workflow.title) == ("boot", [], None)


def test_ids_outlive_edits_to_timing_and_to_other_lines():
    before = [each.id for each in convert("0 3 * * * backup db\n0 4 * * * backup db").workflows]
    after = [each.id for each in convert("@daily backup db -v\n\n5 3 * * * backup db\n0 4 * * * backup db").workflows]
    assert after[1:] == before
    assert len(set(after)) == 3
    assert convert("0 3 * * * backup db", labels=["other"]).workflows[0].id not in before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("0 25 * * * x", "hour 25"),
        ("0 0 31 2 * x", "never fires"),
        ("0 0 * * *", "no command"),
        ("0 0 * * backup now", "day-of-week"),
        ("@sometimes x", "@sometimes"),
        ("@daily a\0", "U+0000"),
        ("A\ud800=1", "U+D800"),
        ("hello", "five time fields"),
        ("export A=1", "export"),
        ('A="1" # why', "quote"),
    ],
)
def test_a_line_that_cannot_be_read_is_reported(line, message):
    conversion = convert(f"@daily a\n{line}\n@daily b")
    [problem] = conversion.problems
    assert (problem.line, len(conversion.workflows)) == (2, 2)
    assert message in problem.message


def test_a_job_never_falls_back_on_another_zone():
    conversion = convert("CRON_TZ=Mars/Base\n@daily a")
    assert ([each.line for each in conversion.problems], conversion.workflows) == ([1, 2], [])


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("MAILTO=root\n@daily a\n@daily b", '"root"'),
        ("@daily root a", "--system"),
        ("@daily a\xa0b", "no-break"),
        ("@daily date +%F", r"\%"),
    ],
)
def test_what_will_differ_is_noted_once(text, note):
    assert sum(note in each.message for each in convert(text).notes) == 1


@pytest.mark.parametrize(
    ("setting", "recipients"),
    [
        ("", ["ops@example.com"]),
        ("MAILTO=root", ["ops@example.com"]),
        ("MAILTO=ana@example.com,root", ["ana@example.com", "ops@example.com"]),
        ("MAILTO=ana@example.com", ["ana@example.com"]),
        ('MAILTO=""', []),
    ],
)
def test_a_given_address_gets_what_cron_left_in_local_mailboxes(setting, recipients):
    conversion = convert(f"{setting}\n@daily a", mail_to=["ops@example.com"])
    assert conversion.workflows[0].recipients == recipients
    assert not [note for note in conversion.notes if "MAILTO" in note.message]


@pytest.mark.parametrize(
    ("text", "message"),
    [("@daily a\n" * 10_001, "10,000 lines"), (f"A={'x' * 30_000}\n" + "@daily a\n" * 100, "2,000,000 characters")],
    ids=["lines", "settings"],
)
def test_a_crontab_past_a_limit_is_refused_whole(text, message):
    conversion = convert(text)
    [problem] = conversion.problems
    assert (message in problem.message, conversion.workflows) == (True, [])


def run_job(text):
    [workflow] = convert(text).workflows
    context = PlainContext(variables={"x": "rendered"})
    run_step(read_text(to_yaml([workflow.to_data()])).documents[0].workflow.steps[0], context)
    return context.output


def test_an_imported_job_runs_as_it_did_under_cron(monkeypatch, tmp_path):
    monkeypatch.setenv("ONLY_IN_THE_WORKER", "leak")
    command = r"""false | echo "$A|$ONLY_IN_THE_WORKER|$PATH|$(pwd)" '{{.Names}} {{ run.id }}' 9\%; cat%{{ x }}%two"""
    assert run_job(f"HOME={tmp_path}\nA = '{{{{ x }}}} $B'\n* * * * * {command}") == (
        f"{{{{ x }}}} $B||/usr/bin:/bin|{tmp_path}" + " {{.Names}} {{ run.id }} 9%\n{{ x }}\ntwo\n"
    )


def test_an_imported_job_starts_in_the_home_folder():
    assert run_job('@daily [ "$(pwd -P)" = "$(cd; pwd -P)" ] && echo home') == "home\n"

"""The figures of docs/limits.md, each passed by a little, through the command line and the API."""

import json
from datetime import date, timedelta

import pytest

from tests.support.api import ok, refused
from tickwork.model.errors import InvalidInputError

pytestmark = pytest.mark.one_database

MIB = 1024 * 1024


def workflow(**keys):
    return json.dumps({"id": "job", "steps": [{"text": "x"}], **keys})


def text_step(template):
    return workflow(steps=[{"text": template}])


def nested(depth):
    return "[" * depth + "]" * depth


def aliases(first, levels):
    lines = [f"  a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]" for n in range(levels)]
    return "\n".join(["id: job", "steps: [{text: x}]", "variables:", f"  a0: &a0 {first}", *lines])


def days(count):
    return "date\n" + "\n".join(str(date(2030, 1, 1) + timedelta(n)) for n in range(count))


def events(count, rule="FREQ=YEARLY;COUNT=1"):
    event = f"BEGIN:VEVENT\nDTSTART;VALUE=DATE:20300101\nRRULE:{rule}\nEND:VEVENT\n"
    return f"BEGIN:VCALENDAR\n{event * count}END:VCALENDAR\n"


def mail_trigger(query):
    return workflow(triggers=[{"id": "m", "gmail": {"connection": "office", "query": query}}])


APPLY, CRONTAB, CALENDAR = ("apply",), ("import", "crontab"), ("calendar", "import", "office")
VARIABLES = ("set", "save", "job", "large", "--file")
FILES = {
    "file": (APPLY, lambda: "#" * (8 * MIB + 1), "8 MiB"),
    "aliased values": (APPLY, lambda: aliases("x", 9), "500,000"),
    "aliased text": (APPLY, lambda: aliases("x" * 20_000, 3), "alias"),
    "nesting": (APPLY, lambda: "id: job\nvariables: {a: " + nested(101) + "}", "100 levels"),
    "steps": (APPLY, lambda: workflow(steps=[{"text": "x"}] * 501), "500"),
    "triggers": (APPLY, lambda: workflow(triggers=[{"every": n + 1} for n in range(10_001)]), "10000"),
    "id": (APPLY, lambda: workflow(id="a" * 41), "40"),
    "title": (APPLY, lambda: workflow(title="a" * 101), "100"),
    "description": (APPLY, lambda: workflow(description="a" * 10_001), "10000"),
    "label": (APPLY, lambda: workflow(labels=["a" * 101]), "100"),
    "key": (APPLY, lambda: workflow(concurrency={"limit": 1, "key": "a" * 1001}), "1000"),
    "retries": (APPLY, lambda: workflow(retries=1001), "1000"),
    "priority": (APPLY, lambda: workflow(priority=-1_000_001), "1000000"),
    "concurrency": (APPLY, lambda: workflow(concurrency=1_000_001), "1000000"),
    "max_waiting": (APPLY, lambda: workflow(triggers=[{"every": 1, "max_waiting": 1_000_001}]), "1000000"),
    "max_runs": (APPLY, lambda: workflow(triggers=[{"every": 1, "max_runs": 2_000_000_001}]), "2000000000"),
    "long duration": (APPLY, lambda: workflow(timeout="36501d"), "36500"),
    "short duration": (APPLY, lambda: workflow(timeout=0.0009), "1ms"),
    "tag": (APPLY, lambda: text_step("{{ 1" + "+1" * 500 + " }}"), "1,000 words"),
    "statements": (APPLY, lambda: text_step("{% set a = 1 %}" * 501), "2,000 words"),
    "doubling set": (APPLY, lambda: text_step("{% set a = 1 %}" + "{% set a = [a, a] %}" * 10), "1,000 times"),
    "doubling for": (APPLY, lambda: text_step("{% for a in [[a, a]] %}" * 12 + "{% endfor %}" * 12), "1,000 times"),
    "doubling with": (
        APPLY,
        lambda: text_step("{% with a = 1" + ", a = [a, a]" * 12 + " %}{% endwith %}"),
        "1,000 times",
    ),
    "cron": (APPLY, lambda: workflow(triggers=[{"cron": "1," * 496 + "1 * * * *"}]), "1000"),
    "mail query": (APPLY, lambda: mail_trigger("a" * 2001), "2000"),
    "mail brackets": (APPLY, lambda: mail_trigger("(" * 21 + "a" + ")" * 21), "20"),
    "crontab lines": (CRONTAB, lambda: "# a\n" * 10_001, "10,000"),
    "crontab settings": (CRONTAB, lambda: f"A={'a' * 20_000}\n" + "* * * * * true\n" * 101, "2,000,000"),
    "calendar file": (CALENDAR, lambda: " " * 20_000_001, "20,000,000"),
    "calendar days": (CALENDAR, lambda: days(20_001), "20,000"),
    "ics text": (CALENDAR, lambda: events(1).ljust(5_000_001), "5,000,000"),
    "ics rules": (CALENDAR, lambda: events(201), "200"),
    "ics rule": (CALENDAR, lambda: events(1, "FREQ=YEARLY;BYYEARDAY=" + ",".join(map(str, range(1, 70)))), "200"),
    "variables": (VARIABLES, lambda: f"a: {'a' * 4 * MIB}", "4194304"),
}
COMMANDS = {
    "preview": (("next", "* * * * *", "-n", 100_001), "100,000"),
    "windows": (("recording", "plan", "set", "p", "--hours", "MON," * 2500 + "MON"), "10,000"),
    "idempotency key": (("run", "job", "--key", "k" * 256), "255"),
    "set name": (("set", "save", "job", "n" * 201, "--var", "a=1"), "200"),
    "nested variable": (("run", "job", "--var", f"a:={nested(101)}"), "100 levels"),
    "slots": (("worker", "--slots", 10_001), "10000"),
    "token name": (("token", "create", "n" * 101), "100"),
    "connection url": (
        ("connection", "add", "c", "--no-secret", "--url", "http://127.0.0.1/".ljust(2001, "a")),
        "2000",
    ),
    "forecast": (("forecast", "--for", "32d"), "31d"),
    "backfill": (("backfill", "job", "--from", "2020-01-01", "--to", "2020-01-09"), "10,000"),
}
RENDERS = {
    "loops": ("{% for a in range(2000) %}{% for b in range(2000) %}{% endfor %}{% endfor %}", "too much"),
    "range": ("{{ range(100001) | length }}", "range"),
    "doubled text": ('{% set a = "x" * 1000000 %}' + "{% set a = a ~ a %}" * 9, "too much"),
    "join": ('{{ range(100000) | join("x" * 100000) }}', "too much"),
    "repeated list": ('{{ ["x" * 100000] * 100000 }}', "multiplied"),
    "result": ('{{ "x" * 4194304 }}', "4194304"),
}


def names(message, figure):
    return figure.replace(",", "") in message.replace(",", "")


@pytest.fixture
def apply(tickwork, tmp_path):
    def apply(text):
        (tmp_path / "job.yaml").write_text(text)
        finished = tickwork("apply", tmp_path / "job.yaml")
        assert finished.code == 0, finished.err

    return apply


@pytest.mark.parametrize("limit", FILES)
def test_a_file_past_a_limit_is_refused_with_the_figure(tickwork, apply, tmp_path, limit):
    command, content, figure = FILES[limit]
    if command == VARIABLES:
        apply(workflow())
    (path := tmp_path / "file").write_text(content())
    finished = tickwork(*command, path)
    assert finished.code == 2
    assert names(finished.err.replace(str(path), ""), figure), finished.err[:500]
    assert len(finished.err) < 1000


@pytest.mark.parametrize("limit", COMMANDS)
def test_an_argument_past_a_limit_is_refused_with_the_figure(tickwork, apply, limit):
    arguments, figure = COMMANDS[limit]
    apply(workflow(triggers=[{"cron": "* * * * *"}]))
    finished = tickwork(*arguments)
    assert finished.code == 2
    assert names(finished.err, figure), finished.err[:500]


@pytest.mark.parametrize("limit", RENDERS)
def test_a_render_past_a_limit_fails_its_run(tickwork, apply, limit):
    template, cause = RENDERS[limit]
    apply(text_step(template))
    finished = tickwork("run", "job", "--wait")
    assert finished.code == 1
    assert names(finished.err, cause), finished.err[:500]


@pytest.mark.parametrize(
    "key",
    [
        "{% for a in range(3000) %}{% endfor %}",
        "{{ -1 in many }}",
        "{{ many | join }}",
        "{{ (long ~ 1) | length }}",
    ],
)
def test_a_costly_concurrency_key_is_refused_though_a_step_may_do_as_much(rig, key):
    variables = {"many": list(range(3000)), "long": "a" * 200_000}
    rig.apply(workflow(id="step", variables=variables, steps=[{"text": key}]), "step.yaml")
    rig.apply(workflow(variables=variables, concurrency={"limit": 1, "key": key}))
    with pytest.raises(InvalidInputError, match=r"concurrency key: .*too much"):
        rig.start("job")
    rig.start("step")
    rig.run_for(1, rig.node())
    assert [run.state for run in rig.runs("step")] == ["succeeded"]


def test_a_scheduled_run_with_a_costly_key_fails_alone(rig):
    key = "{% for a in range(99999) %}{% endfor %}"
    rig.apply(workflow(triggers=[{"every": 1}], concurrency={"limit": 1, "key": key}))
    rig.apply(workflow(id="other", triggers=[{"every": 1}]), "other.yaml")
    rig.run_for(1, rig.node())
    assert [run.state for run in rig.runs("other")] == ["succeeded"]
    (run,) = rig.runs("job")
    assert run.state == "failed"
    assert "too much" in run.reason


def test_requests_past_a_limit_are_refused(api):
    ok(api.editor.post("/api/v1/workflows", json=json.loads(workflow())), 201)

    def post(path, body):
        return api.editor.post(f"/api/v1{path}", content=body, headers={"Content-Type": "application/json"})

    assert "1,048,576" in refused(post("/workflows", "{}".ljust(MIB + 1)), 413)
    assert "8,388,608" in refused(post("/workflows/job/runs", "{}".ljust(8 * MIB + 1)), 413)
    assert "100 levels" in refused(post("/workflows/job/runs", f'{{"variables": {nested(101)}}}'), 400)
    assert names(refused(api.editor.get("/api/v1/runs?limit=1001"), 422), "1,000")
    assert ok(api.editor.get("/api/v1/runs"))["items"] == []

import asyncio
import threading

import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_accessible
from tests.support.holding import Holder
from tests.support.pages import shown
from tests.support.smtp import SmtpServer
from tests.support.waiting import wait_until
from tickwork.operations.workflows import pause_workflow, resume_workflow
from tickwork.steps.handlers import Handler, HandlerSet

pytestmark = pytest.mark.one_database

JAPANESE, CHINESE = {"accept-language": "ja"}, {"accept-language": "zh"}
MARKUP = "<img src=x onerror=alert(1)>"


def test_output_arrives_live_as_text_and_a_failed_run_is_retried(site, rig):
    go_on = threading.Event()

    async def talk(run):
        run.log("first line")
        while not go_on.is_set():
            await asyncio.sleep(0.01)
        run.log(MARKUP)
        raise ValueError("no paper")

    rig.apply("{id: job, steps: [{task: talk}]}")
    run_id = rig.start("job", {"note": MARKUP})
    page = site.open(f"/runs/{run_id}", "operator")
    node = rig.node(handler_sets=[HandlerSet("tests", "default", {"talk": Handler("talk", talk, isolate=False)})])
    wait_until(lambda: rig.run_for(0.1, node, step=0.1, attempts=False) or rig.output(run_id))
    output = page.get_by_role("group", name="Output")
    expect(output).to_have_text("first line")
    go_on.set()
    node.settle()
    expect(output).to_contain_text(f"first line\n{MARKUP}")
    expect(page.locator(".verdict")).to_contain_text("ValueError: no paper")
    assert page.locator("main img").count() == 0
    assert_accessible(page)
    page.get_by_role("button", name="Retry from where it stopped").click()
    expect(page.get_by_role("status")).to_have_text(f"Run {run_id} is in the queue.")
    assert rig.run(run_id).state == "waiting"


def test_a_run_is_cancelled_in_the_queue_found_by_its_state_and_explained(site, rig):
    rig.apply("{id: scan, labels: [scanner], steps: [{text: ok}]}")
    first, second = rig.start("scan"), rig.start("scan")
    page = site.open("/queue", "operator")
    row = page.get_by_role("row").filter(has_text=f"#{second}")
    expect(row.get_by_role("cell").first).to_have_text("2")
    expect(row).to_contain_text("It needs the label scanner.")
    assert_accessible(page)
    row.get_by_role("button", name="Cancel run").click()
    page.get_by_role("button", name="Yes, do it").click()
    expect(page.get_by_role("status")).to_have_text(f"Run {second} is cancelled.")
    page.goto("/runs?workflow=scan")
    page.get_by_label("State").select_option("cancelled")
    expect(page.locator("tbody tr")).to_contain_text(["cancelled by operator@example.com"])
    expect(page.locator("tbody tr")).to_have_count(1)
    assert_accessible(page)
    page.get_by_role("main").get_by_role("link", name="Why didn't it run?").click()
    expect(page.get_by_role("listitem").filter(has_text=f"Run {first}").first).to_contain_text("waits for a worker")
    assert_accessible(page)


def test_every_kind_of_wait_is_said_in_the_readers_language(console, rig):
    rig.apply("{id: one, concurrency: 1, steps: [{task: hold}]}\n---\n{id: two, steps: [{task: hold}]}")
    rig.apply("{id: far, labels: [osaka], triggers: [{cron: '* * * * *'}], steps: [{text: ok}]}", "far.yaml")
    for name in ("one", "one", "two"):
        rig.start(name)
    rig.start("two", at=rig.clock.now() + 86_400_000)
    rig.run_for(120, Holder(rig).node(slots=1), step=10, attempts=False)
    queue = shown(console.viewer.get("/queue", headers=JAPANESE))
    for words in (
        "同時に 1 件まで",
        "1 個中 1 個が使用中",
        "に開始します",
        "ラベル「osaka」",
        "同じスケジュールの前の実行",
    ):
        assert words in queue
    assert "aits" not in queue


def test_a_skip_and_its_why_are_in_the_readers_language_and_zone(console, rig):
    rig.apply("{id: tick, triggers: [{cron: '* * * * *', timezone: UTC}], steps: [{text: ok}]}")
    pause_workflow(rig.caller, "tick")
    rig.clock.advance(180)
    resume_workflow(rig.caller, "tick")
    console.viewer.cookies.set("tickwork_zone", "Asia/Shanghai")
    runs = shown(console.viewer.get("/runs", headers=CHINESE))
    for words in ("已被 tester 暂停", "连续 3 次", "17:01 09:01 UTC"):
        assert words in runs
    asked = {"workflow": "tick", "day": "2027-03-01", "time": "17:02"}
    assert "2027-03-01 17:02 因被 tester 暂停而跳过" in shown(console.viewer.get("/why", params=asked, headers=CHINESE))


def test_steps_batches_and_attempts_are_shown(console, rig):
    rig.apply("{id: job, retries: 1, steps: [{id: each, text: '{{ item.a }}', for_each: rows}, {text: ok}]}")
    run_id = rig.start("job", {"rows": [{"a": 1}, {}]})
    rig.run_for(60, rig.node(), step=10)
    page = shown(console.viewer.get(f"/runs/{run_id}"))
    for words in ("1 of 2 batches done", "Batch 2:", "Step 2 Not reached", "Attempts"):
        assert words in page


@pytest.mark.parametrize("address", ["/runs?workflow=reprot", "/why?workflow=reprot", "/why?workflow=report&day=soon"])
def test_a_wrong_filter_keeps_its_form(console, rig, address):
    rig.apply("{id: report, steps: [{text: ok}]}")
    response = console.viewer.get(address)
    assert response.status_code == 422
    assert f'value="{address.rpartition("=")[2]}"' in response.text


def test_an_alert_is_read_and_a_test_mail_is_sent(rig, request):
    with SmtpServer() as server:
        rig.configure(smtp_url=server.url)
        rig.apply("{id: job, steps: [{text: '{{ missing }}'}]}")
        rig.start("job")
        rig.node().settle()
        page = request.getfixturevalue("site").open("/alerts", "editor")
        page.locator(".alert summary").click()
        expect(page.locator(".alert pre")).to_contain_text("missing")
        assert_accessible(page)
        page.get_by_role("button", name="Send a test mail").click()
        page.get_by_role("button", name="Send", exact=True).click()
        expect(page.get_by_role("status")).to_have_text("A test mail was sent to editor@example.com.")
        assert server.mails[0].recipients == ["editor@example.com"]

"""What an office worker does in a browser, without typing cron or YAML."""

import pytest
from playwright.sync_api import expect

from tests.support.accounts import PASSWORD, a_session
from tests.support.browser import PHONE, assert_accessible
from tests.support.dovecot import make_mail, running_dovecot
from tests.support.google_server import GoogleServer
from tests.support.pages import shown
from tickwork.operations.accounts import set_host_access
from tickwork.operations.connections import save_connection
from tickwork.operations.editing import create_workflow
from tickwork.operations.plans import set_plan
from tickwork.operations.workflows import get_workflow

pytestmark = pytest.mark.one_database


@pytest.fixture
def mailbox(rig):
    with running_dovecot() as dovecot:
        # The mailbox is on loopback.
        set_host_access(rig.caller, "default", True)
        yield dovecot.new_account()


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def box(page, name):
    return page.get_by_role("textbox", name=name, exact=True)


def add_connection_in_another_tab(page, mailbox):
    with page.context.expect_page() as opened:
        press(page, "接続を追加", "link")
    tab = opened.value
    typed = {
        "名前": "office",
        "サーバーのアドレス": mailbox.url,
        "ユーザー名": mailbox.username,
        "パスワード": mailbox.password,
    }
    for label, text in typed.items():
        tab.get_by_label(label, exact=True).fill(text)
    press(tab, "保存")
    expect(tab.get_by_role("status")).to_have_text("保存しました。")
    tab.close()
    # Under Playwright, every tab believes that it has the focus all the time.
    page.evaluate("dispatchEvent(new Event('focus'))")


def test_a_monthly_workflow_with_a_mail_trigger_is_made_and_tried_in_japanese(site, rig, mailbox):
    mailbox.deliver(make_mail("Hello! <b>Richard</b>!", files={"請求書.pdf": b"%PDF"}), at=rig.clock.now() - 1000)
    a_session(rig.caller, "hana@example.com", "editor")
    set_plan(rig.caller, "lite")
    page = site.open("/workflows", None, locale="ja-JP", timezone_id="Asia/Tokyo")
    page.get_by_label("メールアドレス").fill("hana@example.com")
    page.get_by_label("パスワード").fill(PASSWORD)
    press(page, "ログイン")

    page.locator("a[href$='@new']").click()
    box(page, "名前").fill("月次のごあいさつ")
    press(page, "YAML")
    expect(box(page, "定義")).to_be_visible()
    press(page, "フォーム")
    expect(box(page, "名前")).to_have_value("月次のごあいさつ")
    press(page, "テキストを作る")
    box(page, "テキスト").fill("件名は「{{ subject }}」です")
    assert_accessible(page)
    press(page, "作成")

    press(page, "スケジュールを追加", "link")
    box(page, "日").fill("２５")
    box(page, "時").fill("10")
    expect(page.locator(".sentence")).to_contain_text("毎月25日")
    expect(box(page, "cron 式")).to_have_value("0 10 25 * *")
    press(page, "今後10回の予定を確認")
    expect(page.locator(".times li")).to_have_count(10)
    expect(page.locator(".times li").first).to_have_text("2027-03-25（木） 10:00", use_inner_text=True)
    page.get_by_role("checkbox", name="hana@example.com").check()
    assert_accessible(page)
    press(page, "保存")

    press(page, "トリガーを追加", "link")
    press(page, "メール（IMAP）", "link")
    box(page, "検索条件").fill("件名: Hello")
    box(page, "説明").fill("あいさつメール")
    add_connection_in_another_tab(page, mailbox)
    page.get_by_role("combobox", name="接続").select_option("office")
    press(page, "テスト")
    expect(page.get_by_role("alert")).to_contain_text("「件名:」は使えません。件名は subject:")
    box(page, "検索条件").fill("Subject: Hello")
    press(page, "テスト")
    expect(page.get_by_role("row").filter(has_text="{{ subject }}")).to_contain_text("Hello! <b>Richard</b>!")
    expect(page.get_by_role("cell", name="請求書.pdf", exact=True)).to_be_visible()
    assert_accessible(page)
    press(page, "登録")
    expect(page.get_by_text("アプリトリガー 1 / 3 個を使用中")).to_be_visible()
    assert_accessible(page)

    press(page, "試す")
    page.wait_for_url("**/runs/*")
    rig.node().settle()
    [run] = rig.runs()
    assert run.result == "件名は「Hello! <b>Richard</b>!」です"
    assert get_workflow(rig.caller, run.workflow).definition["triggers"] == [
        {"cron": "0 10 25 * *", "timezone": "Asia/Tokyo", "notify_delay": ["hana@example.com"]},
        {"id": "imap", "description": "あいさつメール", "imap": {"connection": "office", "query": "Subject: Hello"}},
    ]


def test_a_gmail_trigger_is_tested_registered_and_tried(console, rig):
    set_host_access(rig.caller, "default", True)
    create_workflow(rig.caller, "{id: greet, steps: [{text: '{{ subject }}'}]}")
    address = "/workflows/greet/triggers/@new?kind=gmail"
    form = {"gmail.connection": "office", "gmail.query": "Subject: Hello"}
    with GoogleServer() as google:
        save_connection(rig.caller, "office", url=google.connection().url, extra=google.connection().extra)
        google.deliver(make_mail("Hello! Bob!"), rig.clock.now() - 1000)
        assert "{{ subject }} Hello! Bob!" in shown(console.editor.submit(address, form | {"do": "test"}))
        console.editor.submit(address, form)
        console.editor.submit("/workflows/greet/run", {"set": "gmail"})
        rig.node().settle()
    assert [run.result for run in rig.runs()] == ["Hello! Bob!"]


def test_the_boxes_and_the_cron_text_follow_each_other(site, rig):
    create_workflow(rig.caller, "{id: report, steps: [{text: hi}]}")
    page = site.open("/workflows/report/schedules/@new", "operator", color_scheme="dark", viewport=PHONE)
    both = page.get_by_label("Run only when both match")
    box(page, "Cron expression").fill("30 8-17 * 4 MON#2")
    expect(box(page, "Hour")).to_have_value("8-17")
    expect(box(page, "Weekday rule")).to_have_value("MON#2")
    press(page, "Every month")
    expect(box(page, "Cron expression")).to_have_value("0 9 1 * *")
    expect(both).to_be_hidden()
    box(page, "Hour").fill("25")
    expect(page.locator("#preview")).to_have_text("Hour: use numbers from 0 to 23, or *.")
    box(page, "Hour").fill("7")
    page.get_by_role("checkbox", name="Sun").uncheck()
    expect(box(page, "Cron expression")).to_have_value("0 7 1 * MON-SAT")
    expect(both).to_be_checked()
    expect(both).to_be_visible()
    assert_accessible(page)
    press(page, "Save")
    page.wait_for_url("**/workflows/report")
    [saved] = get_workflow(rig.caller, "report").definition["triggers"]
    assert saved == {"cron": "0 7 1 * MON-SAT", "day_match": "all", "timezone": "UTC"}


def test_saving_untouched_forms_changes_nothing_and_yaml_errors_have_their_line(site, rig):
    definition = create_workflow(
        rig.caller,
        {
            "id": "rich",
            "description": "\nTwo\r\nlines ",
            "concurrency": {"limit": 1, "key": "db"},
            "variables": {"count": 3, "nested": {"a": [1]}},
            "notify": {"on": ["success", "failure"], "to": ["a@example.com", {"connection": "chat"}]},
            "triggers": [{"cron": "0 0 1 * MON", "spread": "5m", "variables": {"a": " padded "}}],
            "steps": [
                {"shell": "echo a\n  echo b\n", "env": {"A": {"literal": "{{ x }}"}}, "literal": True},
                {"command": ["echo", "", " two words"]},
                {"http": "https://example.com", "if": "count > 1"},
            ],
        },
    ).definition
    [trigger] = get_workflow(rig.caller, "rich").triggers
    page = site.open(f"/workflows/rich/schedules/{trigger.id}")
    press(page, "Save")
    press(page, "Edit", "link")
    press(page, "Save")
    expect(page.get_by_role("status")).to_have_text("Saved.")
    assert get_workflow(rig.caller, "rich").definition == definition

    press(page, "Edit", "link")
    press(page, "YAML")
    box(page, "Definition").fill("id: rich\nretrys: 2\nsteps: [{text: new}]")
    press(page, "Save")
    expect(page.locator(".code mark")).to_have_text("2")
    expect(page.get_by_role("alert")).to_contain_text('did you mean "retries"?')
    box(page, "Definition").fill("id: rich\nretries: 2\nsteps: [{text: new}]")
    press(page, "Save")
    press(page, "Versions", "link")
    expect(page.locator("ins").first).to_have_text("+retries: 2")
    assert_accessible(page)
    page.get_by_role("button", name="Restore").last.click()
    press(page, "Yes, do it")
    expect(page.get_by_role("status")).to_have_text("Version 1 is restored.")
    assert get_workflow(rig.caller, "rich").definition == definition

    page.goto("/workflows")
    press(page, "Pause")
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    assert_accessible(page)

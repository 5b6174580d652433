import json

import pytest

from tests.support.pages import shown
from tickwork.operations.editing import create_workflow, replace_workflow
from tickwork.operations.tuning import Tuning, tune_workflow
from tickwork.operations.variable_sets import get_variable_set, save_variable_set
from tickwork.operations.workflow_list import RESULTS_SHOWN, browse_workflows
from tickwork.operations.workflows import get_workflow, pause_workflow

one_database = pytest.mark.one_database
REPORT = {"id": "report", "steps": [{"text": "hello"}]}
DRAFT = json.dumps(REPORT)


def test_the_list_filters_and_shows_the_last_results(rig):
    for name in ("report", "resting"):
        create_workflow(rig.caller, REPORT | {"id": name})
    rig.apply("{id: broken, title: 100%, steps: [{text: '{{ missing }}'}]}")
    pause_workflow(rig.caller, "resting")
    started = [rig.start("report") for _ in range(RESULTS_SHOWN + 2)]
    rig.start("broken")
    rig.node().settle()

    def listed(**options):
        return {each.id: [run.id for run in each.results] for each in browse_workflows(rig.caller, **options).items}

    assert listed(search="REPO") == {"report": started[2:]}
    assert listed(selection="paused") == {"resting": []}
    assert (
        list(listed(selection="failing"))
        == list(listed(selection="readonly"))
        == list(listed(search="%"))
        == ["broken"]
    )


@one_database
def test_the_second_of_two_editors_is_stopped_and_keeps_their_text(console, rig):
    create_workflow(rig.caller, REPORT)
    replace_workflow(rig.caller, "report", REPORT | {"title": "Theirs"}, 1)
    form = {
        "draft": DRAFT,
        "version": 1,
        "steps[0].text": "mine",
        "enabled": "on",
        "notify.on": ["failure", "recovery"],
    }
    page = shown(console.editor.submit("/workflows/report/edit", form), 412)
    assert "+title: Theirs" in page and "mine" in page
    assert get_workflow(rig.caller, "report").title == "Theirs"
    console.editor.submit("/workflows/report/edit", form | {"do": "overwrite", "latest": 2})
    assert get_workflow(rig.caller, "report").definition == REPORT | {"steps": [{"text": "mine"}]}


@one_database
@pytest.mark.parametrize(
    ("path", "form", "message"),
    [
        ("edit", {"timeout": "すぐ"}, "「すぐ」は時間の長さとして読み取れません"),
        ("edit", {"retries": "-1"}, "0 以上の値"),
        ("edit", {"title": "長" * 101}, "100 文字以内"),
        ("edit", {"collaborators": "hana"}, "メールアドレスの形式ではありません"),
        ("edit", {"steps[0].text": ""}, "入力してください"),
        ("edit", {"draft": '{"id": "report", "steps": []}'}, "ステップを1つ以上"),
        ("edit", {"draft": '{"id": "report", "steps": [{"shell": "ls"}]}'}, "システム管理者だけ"),
        ("schedules/@new", {"cron": "0 0 30 2 *"}, "当てはまる日付はありません"),
        ("schedules/@new", {"cron": "0 0 1 * *", "timezone": "Tokio"}, "Asia/Tokyo ではありませんか"),
        ("schedules/@new", {"cron": "0 0 1 * *", "end": "いつか"}, "日付として読み取れません"),
        ("triggers/@new?kind=gmail", {"do": "test"}, "入力してください"),
    ],
)
def test_common_refusals_are_in_the_readers_language(console, rig, path, form, message):
    create_workflow(rig.caller, REPORT)
    form = {"draft": DRAFT, "version": 1, **form}
    response = console.editor.submit(f"/workflows/report/{path}", form, headers={"Accept-Language": "ja"})
    assert response.status_code in (403, 422)
    assert message in response.text.partition('role="alert"')[2][:600]
    assert get_workflow(rig.caller, "report").version == 1


@one_database
def test_a_readonly_workflow_names_its_owner_and_shows_its_overrides(console, rig):
    rig.apply("{id: sync, triggers: [{every: 1m}], steps: [{text: hi}]}", "sync.yaml")
    tune_workflow(rig.caller, "sync", Tuning(every="5m"))
    page = shown(console.admin.get("/workflows/sync"))
    assert "sync.yaml" in page and "Interval 5m" in page and "Add a schedule" not in page


@one_database
def test_a_run_takes_a_set_and_typed_variables_and_a_set_can_be_edited(console, rig):
    create_workflow(rig.caller, REPORT)
    save_variable_set(rig.caller, "report", "a/b", {"count": 1, "old": "x"}, event={"subject": "Hi"})
    edits = {"value.subject": "Bye", "value.count": "2", "remove": "old", "variables": "new: y"}
    console.editor.submit("/workflows/report/variable-set?set=a%2Fb", edits)
    saved = get_variable_set(rig.caller, "report", "a/b")
    assert (saved.variables, saved.event) == ({"count": 2, "new": "y"}, {"subject": "Bye"})
    assert "already" in shown(console.editor.submit("/workflows/report/variable-set", {"name": "a/b"}), 422)
    console.operator.submit("/workflows/report/run", {"set": "a/b", "variables": "new: z"})
    assert rig.runs()[0].variables.items() >= {"subject": "Bye", "new": "z"}.items()


@one_database
def test_a_deleted_workflow_comes_back_from_its_versions(console, rig):
    create_workflow(rig.caller, REPORT)
    console.editor.submit("/workflows/report/delete", {"version": 1})
    assert "report" in shown(console.editor.get("/workflows?show=retired"))
    assert "Restore" in shown(console.editor.get("/workflows/report", follow_redirects=True))
    console.editor.submit("/workflows/report/versions/1/restore", {"version": 1})
    assert get_workflow(rig.caller, "report").state == "active"

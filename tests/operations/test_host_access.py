from dataclasses import replace

import pytest

from tests.support.recording import add_recorder
from tickwork.model.errors import ForbiddenError, TickworkError
from tickwork.model.roles import Role
from tickwork.operations import accounts, editing
from tickwork.operations.connections import save_connection
from tickwork.operations.finding import find_workflow
from tickwork.operations.host_access import is_internal_host
from tickwork.operations.runs import retry_run
from tickwork.operations.samples import fetch_sample
from tickwork.store.recording import recorders_of

# Saving a trigger that starts from now would poll its address.
UNPOLLED = {"start_from": "beginning"}
PLAIN = {"id": "a", "steps": [{"http": "https://intranet.example/"}]}
CODE = {"id": "a", "steps": [{"shell": "true"}]}
REACHING = {
    "steps[0].shell": CODE,
    "steps[0].command": {"steps": [{"command": ["true"]}]},
    "steps[0].python": {"steps": [{"python": "jobs:sync"}]},
    "steps[0].task": {"steps": [{"task": "clean-up", "for_each": "paths"}]},
    "steps[0].http": {"steps": [{"http": "http://public.example@127.0.0.1:81/{{ path }}"}]},
    "triggers[0].files": {"triggers": [{"id": "t", "files": {"path": "inbox"}}]},
    "triggers[1].files": {
        "triggers": [{"every": 5}, {"id": "t", "files": {"path": "sftp://[::1]/a", "connection": "c"}}]
    },
    "triggers[0].feed": {"triggers": [{"id": "t", "feed": {"url": "http://LOCALHOST./feed"}, **UNPOLLED}]},
    "triggers[0].json": {"triggers": [{"id": "t", "json": {"url": "http://127.1/orders", "key": "id"}, **UNPOLLED}]},
}


@pytest.fixture
def editor(rig):
    return replace(rig.caller, role=Role.EDITOR, is_administrator=False)


def is_trusted(caller):
    with caller.database.read() as tx:
        return find_workflow(tx, caller, "a").version.trusted


def test_internal_hosts_are_known_in_any_spelling():
    internal = (
        "localhost app.localhost 10.0.0.1 192.168.1.1 169.254.0.1 0 0x7f.1 0177.0.0.1 2130706433 １２７。０。０。１"
    )
    assert [
        host for host in (*internal.split(), "::1", "fe80::1%eth0", "::ffff:10.0.0.1") if not is_internal_host(host)
    ] == []
    assert [
        host for host in ("example.com", "8.8.8.8", "localhost.example", "例え.jp", "a\0") if is_internal_host(host)
    ] == []


def test_an_editor_cannot_write_what_reaches_the_host(editor):
    for field, part in REACHING.items():
        with pytest.raises(ForbiddenError) as refusal:
            editing.create_workflow(editor, {**PLAIN, **part})
        assert refusal.value.field == field


def test_an_editor_cannot_change_delete_or_restore_a_workflow_that_does(rig, editor):
    editing.create_workflow(rig.caller, CODE)
    for data in (PLAIN, {**CODE, "variables": {"target": "/"}}):
        with pytest.raises(ForbiddenError):
            editing.replace_workflow(editor, "a", data, None)
    with pytest.raises(ForbiddenError):
        editing.add_trigger(editor, "a", {"id": "in", "webhook": {}})
    with pytest.raises(ForbiddenError):
        editing.delete_workflow(editor, "a")
    editing.replace_workflow(rig.caller, "a", PLAIN, None)
    with pytest.raises(ForbiddenError):
        editing.restore_version(editor, "a", 1)


def test_a_workspace_may_be_allowed_it(rig, editor):
    accounts.set_host_access(rig.caller, "default", True)
    allowed = replace(editor, workspace=editor.workspace._replace(host_access=True))
    editing.create_workflow(allowed, CODE)
    assert is_trusted(editor)


def test_trust_follows_whoever_wrote_the_work_and_not_the_schedule(rig, editor):
    editing.create_workflow(rig.caller, PLAIN)
    editing.add_trigger(replace(editor, role=Role.OPERATOR), "a", {"every": 5})
    assert is_trusted(editor)
    editing.replace_workflow(editor, "a", {**PLAIN, "title": "Mine"}, None)
    assert not is_trusted(editor)
    editing.add_trigger(rig.caller, "a", {"every": 5})
    assert not is_trusted(editor)


def test_an_editors_work_reaches_the_host_only_while_the_workspace_may(rig, editor):
    accounts.set_host_access(rig.caller, "default", True)
    allowed = replace(editor, workspace=editor.workspace._replace(host_access=True))
    editing.create_workflow(allowed, {**CODE, "triggers": [{"id": "in", "files": {"path": str(rig.folder)}}]})
    editing.add_trigger(rig.caller, "a", {"cron": "@yearly"})
    editing.create_workflow(rig.caller, {**CODE, "id": "administrators"})
    node = rig.node()

    def outcomes(*run_ids):
        node.settle()
        return [rig.run(each).state for each in run_ids]

    assert outcomes(rig.start("a")) == ["succeeded"]
    queued = rig.start("a")
    accounts.set_host_access(rig.caller, "default", False)
    assert outcomes(queued, rig.start("administrators")) == ["failed", "succeeded"]
    assert "no longer has host access" in rig.run(queued).reason
    with pytest.raises(TickworkError, match="no longer has host access"):
        fetch_sample(rig.caller, "a", "in")

    accounts.set_host_access(rig.caller, "default", True)
    assert outcomes(rig.start("a")) == ["succeeded"]
    accounts.set_host_access(rig.caller, "default", False)
    editing.restore_version(rig.caller, "a", 2)
    assert outcomes(rig.start("a")) == ["succeeded"]


def test_a_retry_does_not_give_an_editors_connection_to_a_trusted_version(rig, editor):
    work = {"id": "a", "steps": [{"text": "{{ missing }}"}, {"http": {"url": "/", "connection": "shop"}}]}
    editing.create_workflow(rig.caller, work)
    run_id = rig.start("a")
    rig.node().settle()
    editing.replace_workflow(editor, "a", {**work, "title": "Mine"}, None)
    save_connection(editor, "shop", secret="theirs")
    with pytest.raises(ForbiddenError, match="fresh retry"):
        retry_run(editor, run_id)
    assert retry_run(editor, run_id, fresh=True).id != run_id


def test_an_editors_recorder_is_trusted_only_while_the_workspace_may(rig, editor):
    accounts.set_host_access(rig.caller, "default", True)
    allowed = replace(editor, workspace=editor.workspace._replace(host_access=True))
    add_recorder(rig, "administrators", "http://127.0.0.1:1")
    add_recorder(rig, "editors", "http://127.0.0.1:1", caller=allowed)

    def trusted():
        with rig.database.read() as tx:
            return [each.name for each in recorders_of(tx, editor.workspace.id) if each.trusted_url]

    assert trusted() == ["administrators", "editors"]
    accounts.set_host_access(rig.caller, "default", False)
    assert trusted() == ["administrators"]

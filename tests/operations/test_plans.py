import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tickwork.model.errors import InvalidInputError
from tickwork.operations.editing import add_trigger, create_workflow, delete_trigger, replace_trigger
from tickwork.operations.plans import OverCapError, get_plan, set_plan
from tickwork.operations.samples import register_trigger


def feed(name):
    return {"id": name, "feed": {"url": f"https://example.com/{name}"}, "start_from": "beginning"}


def workflow(name, count):
    uncounted = [{"cron": "@daily"}, {"id": "hook", "webhook": {}}]
    return {"id": name, "triggers": [*(feed(f"t{n}") for n in range(count)), *uncounted], "steps": [{"text": "hi"}]}


def apply(rig, prune=False, **counts):
    return rig.apply("\n---\n".join(json.dumps(workflow(*each)) for each in counts.items()), prune=prune)


def test_the_cap_holds_under_concurrent_saves(rig):
    set_plan(rig.caller, "lite")
    with ThreadPoolExecutor(8) as pool:
        attempts = [pool.submit(create_workflow, rig.caller, workflow(f"w{n}", 1)) for n in range(8)]
    assert [type(each.exception()) for each in attempts].count(OverCapError) == 5
    assert get_plan(rig.caller).app_triggers == 3


@pytest.mark.one_database
def test_every_way_in_is_refused_with_the_count_the_cap_and_whom_to_ask(rig):
    create_workflow(rig.caller, workflow("full", 3))
    set_plan(rig.caller, "Lite")
    refusal = r"has 3 app triggers.* make it 4; its Lite plan allows 3.* administrator"
    with pytest.raises(OverCapError, match=refusal):
        add_trigger(rig.caller, "full", feed("more"))
    with pytest.raises(OverCapError, match=refusal):
        register_trigger(rig.caller, "full", feed("more"), {"title": "sample"})
    with pytest.raises(InvalidInputError, match=refusal):
        apply(rig, filed=1)


def test_lowering_deletes_nothing_and_leaves_edits_and_removals_open(rig):
    create_workflow(rig.caller, workflow("big", 25))
    assert (get_plan(rig.caller).plan, get_plan(rig.caller).cap) == ("unlimited", None)
    assert set_plan(rig.caller, cap=2).app_triggers == 25
    replace_trigger(rig.caller, "big", "t0", feed("renamed"), None)
    replace_trigger(rig.caller, "big", "t1", {"cron": "@hourly"}, None)
    delete_trigger(rig.caller, "big", "t2")
    with pytest.raises(OverCapError):
        add_trigger(rig.caller, "big", feed("t2"))
    assert get_plan(rig.caller).app_triggers == 23


@pytest.mark.one_database
def test_triggers_move_between_workflows_at_the_cap(rig):
    set_plan(rig.caller, "lite")
    apply(rig, a=0, b=3)
    apply(rig, a=3, b=0)
    assert apply(rig, prune=True, c=3) == {"c": "created", "a": "retired", "b": "retired"}


@pytest.mark.one_database
def test_the_command_line_shows_and_sets_plans(tickwork):
    assert [tickwork.json("plan", "set", name)["cap"] for name in ("lite", "standard", "pro")] == [3, 10, 20]
    assert tickwork("plan", "set", "--cap", 7).out.split()[-4:] == ["default", "custom", "0", "7"]
    for wrong in ([], ["gold"], ["pro", "--cap", 1], ["--cap", -1], ["--cap", 10**30]):
        assert tickwork("plan", "set", *wrong).code == 2
    assert tickwork.json("plan", "show")["cap"] == 7

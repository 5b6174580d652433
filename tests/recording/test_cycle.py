import threading
from dataclasses import replace

import pytest

from tests.support.recording import add_plan, add_recorder, channels, cycle, logs, states
from tests.support.waiting import free_port, wait_until
from tests.support.web_server import Answer, WebServer
from tickwork.model.errors import ConflictError
from tickwork.operations.accounts import create_workspace
from tickwork.operations.caller import local_caller
from tickwork.operations.connections import save_connection
from tickwork.operations.task_table import get_row, update_rows
from tickwork.operations.task_table_rows import RowChange
from tickwork.recording.cycle import CHECKS_PER_SECOND
from tickwork.recording.plans import delete_plan

ON, OFF = ("recording", "recording"), ("stopped", "stopped")


@pytest.fixture
def server(rig):
    with WebServer() as server:
        server.route("*", Answer())
        add_recorder(rig, "nvr", server.url())
        yield server


@pytest.fixture
def silent(rig):
    """A recorder that takes requests, and answers none until it is told to."""
    with WebServer() as server:
        server.answering = threading.Event()
        server.route("*", lambda request: server.answering.wait() and Answer())
        add_recorder(rig, "silent", server.url())
        yield server
        server.answering.set()


def calls(server):
    """Since the last look."""
    made = sorted(f"{request.path} {request.query['name']}" for request in server.requests)
    server.requests.clear()
    return made


def tune(rig, **fields):
    update_rows(rig.caller, [("video-project", RowChange(**fields))])


@pytest.mark.one_database
def test_without_plans_nothing_is_added_to_the_history(rig, server):
    get_row(rig.caller, "video-project")
    rig.run_for(3, rig.node())
    assert rig.history() == []


def test_a_channel_records_while_any_enabled_plan_wants_it(rig, server):
    add_plan(rig, "early", "MON 18:01-18:03", "Asia/Tokyo", nvr=["a", "both"])
    add_plan(rig, "late", "MON 09:02-09:04", nvr=["both"])
    node = rig.node()
    cycle(rig, node, 59)
    assert calls(server) == []
    cycle(rig, node)
    assert (calls(server), states(rig)) == (["/start a", "/start both"], {"a": ON, "both": ON})
    cycle(rig, node)
    assert calls(server) == []
    cycle(rig, node, 119)
    assert (calls(server), states(rig)) == (["/start both", "/stop a"], {"a": OFF, "both": ON})
    cycle(rig, node, 60)
    cycle(rig, node, 60)
    assert calls(server) == ["/stop both"]


def test_a_plan_deleted_while_no_node_is_up_still_stops_and_the_task_then_rests(rig, server):
    add_plan(rig, "all", "MON", nvr=["a"])
    cycle(rig, node := rig.node())
    rig.stop(node)
    delete_plan(rig.caller, "all")
    assert [(each.plans, each.wanted, each.actual) for each in channels(rig)] == [([], "stopped", "recording")]
    cycle(rig, node := rig.node())
    cycle(rig, node)
    assert (calls(server), channels(rig)) == (["/start a", "/stop a"], [])
    history = rig.history()
    rig.run_for(3, node)
    assert rig.history() == history


def test_a_start_whose_answer_was_never_recorded_is_stopped_all_the_same(rig, silent):
    add_plan(rig, "brief", "MON 09:00-09:01", silent=["a"])
    rig.run_for(1, node := rig.node())
    wait_until(lambda: silent.requests)
    # The first node is as good as dead: it is never stepped again, and its call is left hanging.
    silent.route("*", Answer())
    rig.clock.advance(60)
    cycle(rig, rig.node())
    assert (calls(silent), states(rig)) == (["/start a", "/stop a"], {"a": OFF})
    silent.answering.set()
    rig.stop(node)
    assert states(rig) == {"a": OFF}


@pytest.mark.one_database
def test_channels_go_in_batches_of_counter_and_are_asserted_again_a_few_a_cycle(rig, server):
    add_plan(rig, "all", "MON", nvr=[f"cam{number}" for number in range(25)])
    tune(rig, counter=10)
    cycle(rig, node := rig.node())
    assert (len(rig.runs()[0].result), len(calls(server))) == (3, 25)
    rig.run_for(9, node)
    cycle(rig, node)
    assert len(calls(server)) == CHECKS_PER_SECOND
    cycle(rig, node)
    assert len(calls(server)) == 25 - CHECKS_PER_SECOND


@pytest.mark.one_database
def test_a_hanging_recorder_delays_neither_its_batch_nor_the_next_cycle(rig, server, silent):
    tune(rig, timeout=100)
    add_plan(rig, "first", "MON", silent=["hangs"], nvr=["a"])
    cycle(rig, node := rig.node(), recorder="nvr")
    add_plan(rig, "second", "MON", nvr=["b"])
    cycle(rig, node, recorder="nvr")
    assert states(rig) == {"hangs": ("recording", "unknown"), "a": ON, "b": ON}
    assert [state for state, _, _ in rig.history()] == ["succeeded", "succeeded"]
    silent.answering.set()
    wait_until(lambda: states(rig)["hangs"] == ON)
    assert calls(silent) == ["/start hangs"]


@pytest.mark.one_database
def test_a_hanging_call_ends_at_the_timeout(rig, silent):
    tune(rig, timeout=0.7)
    add_plan(rig, "all", "MON", silent=["a"])
    node = rig.node()
    wait_until(lambda: cycle(rig, node) or "silent: no answer within 700ms" in logs(rig))
    assert channels(rig)[0].error == "no answer within 700ms"


@pytest.mark.one_database
def test_a_recorder_that_answers_another_batch_is_slow_and_not_dead(rig, silent):
    asked = threading.Event()

    def answer(request):
        if request.query["name"] == "quick":
            return asked.wait() and Answer()
        asked.set()
        return silent.answering.wait() and Answer()

    silent.route("*", answer)
    tune(rig, counter=1, timeout=2)
    add_plan(rig, "all", "MON", silent=["quick", "slow"])
    cycle(rig, rig.node())
    assert (states(rig), logs(rig)) == ({"quick": ON, "slow": ("recording", "unknown")}, [])


def test_a_dead_recorder_is_reported_once_tried_less_often_and_caught_up(rig, server):
    server.route("*", Answer(503, "down"))
    add_plan(rig, "all", "MON", nvr=["a"])
    node = rig.node()
    for _ in range(8):
        cycle(rig, node)
    assert len(calls(server)) == 4
    assert logs(rig) == [f"nvr: {channels(rig)[0].error}"]
    assert "503" in logs(rig)[0]
    server.route("*", Answer())
    cycle(rig, node, 8)
    assert (states(rig), channels(rig)[0].error, logs(rig)[1:]) == ({"a": ON}, None, ["nvr: answers again"])


@pytest.mark.one_database
def test_one_refused_channel_spoils_no_other_and_is_tried_again(rig, server):
    server.route("*", lambda request: Answer(400, "no such camera") if request.query["name"] == "bad" else Answer())
    add_plan(rig, "all", "MON", nvr=["bad", "good"])
    cycle(rig, node := rig.node())
    cycle(rig, node, 5)
    assert calls(server) == ["/start bad", "/start bad", "/start good"]
    assert states(rig) == {"bad": ("recording", "unknown"), "good": ON}
    assert logs(rig) == [
        f"nvr: could not start bad: {server.host}:{server.port} answered 400 Bad Request: no such camera"
    ]


@pytest.mark.one_database
def test_a_stream_stays_data(rig, server):
    stream = '正門/a b&name=x#"{{ 1 }}'
    start = {"method": "PUT", "path": "/cameras/{{ stream }}?name={{ stream }}", "json": {"id": "{{ stream }}"}}
    add_recorder(rig, "json", server.url("/api/"), "token", kind="http", start=start, stop=start)
    add_plan(rig, "all", "MON", json=[stream])
    cycle(rig, rig.node())
    (request,) = server.requests
    assert (request.method, request.query, request.json) == ("PUT", {"name": stream}, {"id": stream})
    assert (request.path.split("/")[1:-1], request.headers["authorization"]) == (["api", "cameras"], "Bearer token")


@pytest.mark.one_database
def test_a_private_address_takes_host_access_also_when_the_connection_moves(rig, server):
    add_recorder(rig, "untrusted", server.url(), caller=replace(rig.caller, is_administrator=False))
    add_recorder(rig, "moved", f"http://127.0.0.1:{free_port()}")
    save_connection(rig.caller, "moved", url=server.url())
    add_plan(rig, "all", "MON", untrusted=["a"], moved=["b"])
    cycle(rig, rig.node())
    assert server.requests == []
    assert ["private" in each.error for each in channels(rig)] == [True, True]


@pytest.mark.one_database
def test_each_workspace_has_a_task_and_channels_of_its_own(rig, server):
    add_plan(rig, "all", "TUE", nvr=["ours"])
    node = rig.node()
    create_workspace(rig.caller, "other")
    rig.caller = local_caller(rig.installation, "other")
    add_recorder(rig, "nvr", server.url())
    add_plan(rig, "all", "MON", nvr=["theirs"])
    cycle(rig, node)
    assert (calls(server), states(rig)) == (["/start theirs"], {"theirs": ON})


def test_a_recorder_is_pointed_elsewhere_only_once_it_has_stopped_or_does_not_answer(rig, server):
    elsewhere = server.url("/other")
    add_recorder(rig, "dead", f"http://127.0.0.1:{free_port()}")
    add_plan(rig, "all", "MON", nvr=["a"], dead=["b"])
    cycle(rig, node := rig.node())
    save_connection(rig.caller, "dead", url=elsewhere)
    with pytest.raises(ConflictError, match="is recording 1 channel,"):
        save_connection(rig.caller, "nvr", url=elsewhere)
    delete_plan(rig.caller, "all")
    cycle(rig, node)
    assert calls(server) == ["/start a", "/stop a"]
    assert save_connection(rig.caller, "nvr", url=elsewhere).url == elsewhere

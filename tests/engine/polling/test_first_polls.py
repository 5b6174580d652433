"""What divides old items from new ones, when a trigger is saved or edited."""

import threading

import pytest

from tests.support.web_server import Answer
from tickwork.engine.polling import first_polls as engine
from tickwork.operations.applying import apply_paths


def save(shop, rig):
    warnings = []
    shop.write(shop.definition())
    apply_paths(rig.caller, [rig.folder], warn=warnings.append)
    rig.clock.advance(0.1)
    return warnings


def test_an_item_that_comes_after_the_save_runs_however_late_a_node_comes_up(shop, rig):
    shop.add(1)
    assert save(shop, rig) == []
    shop.add(2)
    shop.poll(after=3600)
    assert (shop.started(), shop.skipped()) == ([2], [])


def test_if_the_source_was_down_the_saver_is_told_and_what_is_passed_over_is_recorded(shop, rig):
    shop.server.route("/orders", Answer(503))
    [warning] = save(shop, rig)
    assert "shop/orders" in warning and "503" in warning
    shop.add(1, 2, 3)
    shop.serve()
    shop.poll(after=0)
    shop.add(4)
    shop.poll()
    assert (shop.started(), shop.skipped()) == ([4], [("edit", 3)])
    assert rig.runs("shop")[0].variables["event"] == {"id": 3}


@pytest.mark.one_database
def test_a_hung_source_holds_the_save_up_only_so_long(shop, rig, monkeypatch):
    monkeypatch.setattr(engine, "WAIT_SECONDS", 0.05)
    release = threading.Event()
    shop.server.route("/orders", lambda request: release.wait(60) and Answer(json=[]))
    assert "no answer" in save(shop, rig)[0]
    release.set()
    shop.poll(after=0)
    assert shop.health().state == "active"


@pytest.mark.one_database
def test_nothing_runs_before_a_start_that_lies_ahead(shop):
    shop.save(start_from="2099-01-01")
    shop.add(1)
    shop.poll()
    assert shop.started() == []


@pytest.mark.one_database
@pytest.mark.parametrize(
    ("timed", "started", "skipped"), [({}, [3, 1], [("edit", 2)]), ({"time": "at"}, [3, 4, 1], [])]
)
def test_editing_a_query_replays_nothing_and_loses_nothing(shop, rig, timed, started, skipped):
    def listed(request):
        return Answer(json=[order for order in shop.orders if order["total"] >= int(request.query["least"])])

    shop.server.route("/orders", listed)
    shop.add(1, total=10, at=rig.clock.now() - 5000)
    shop.add(2, total=5, at=rig.clock.now() - 5000)
    shop.save({"query": {"least": 10}, **timed})
    rig.clock.advance(30)
    shop.add(3, total=10, at=rig.clock.now())
    shop.add(4, total=5, at=rig.clock.now())
    del shop.orders[0]
    shop.save({"query": {"least": 5}, **timed})
    # Another list may use an id again.
    shop.add(1, total=5, at=rig.clock.now())
    shop.poll()
    assert (shop.started(), shop.skipped()) == (started, skipped)

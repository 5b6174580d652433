import subprocess
import sys
import threading
from pathlib import Path

import pytest
from sqlalchemy import select

from tests.support.crashing_poller import STAGES
from tests.support.waiting import wait_until
from tests.support.web_server import Answer
from tickwork.engine.polling import poll
from tickwork.engine.polling.poller import GIVE_UP_SECONDS, Poller
from tickwork.model.workflows import TriggerDraft
from tickwork.operations.app_triggers import poll_now
from tickwork.operations.connections import save_connection
from tickwork.operations.finding import find_workflow
from tickwork.operations.plans import get_plan
from tickwork.operations.samples import fetch_sample
from tickwork.operations.workflows import get_workflow, pause_workflow, resume_workflow
from tickwork.sources.base import Item, Page
from tickwork.sources.json_api import JsonSource
from tickwork.store import seen_keys
from tickwork.store.tables import polls as tables
from tickwork.store.triggers import save_triggers

DAY = 86_400
one_database = pytest.mark.one_database


def hanging(shop, path="/orders"):
    """Requests wait until the returned event is set."""
    release = threading.Event()
    shop.server.route(path, lambda request: release.wait(60) and Answer(json=shop.orders))
    return release


def test_500_new_items_give_500_runs_oldest_first_and_old_ones_none(shop, monkeypatch):
    monkeypatch.setattr(poll, "ITEMS_PER_COMMIT", 150)
    monkeypatch.setattr(poll, "KEYS_AT_ONCE", 2)
    shop.add(*"abcde")
    shop.save(variables={"region": "east"})
    monkeypatch.setattr(poll, "KEYS_AT_ONCE", 200)
    shop.add(*range(500))
    shop.poll(after=59)
    assert shop.started() == []
    shop.poll(after=1)
    shop.poll()
    assert shop.started() == list(range(500))
    assert set(shop.started("region")) == {"east"}
    assert len(shop.told.run_ids) == 500


def test_a_kill_at_any_stage_of_a_poll_loses_and_repeats_nothing(shop, rig):
    shop.save()
    command = [sys.executable, "-m", "tests.support.crashing_poller", rig.url]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=Path(__file__).parents[3], **pipes) as crasher:
        for stage in STAGES:
            before = len(shop.orders)
            shop.add(*(f"{stage}-{n}" for n in range(5)))
            rig.clock.advance(60)
            print(stage, rig.clock.now(), file=crasher.stdin, flush=True)
            assert crasher.stdout.readline() == "-9\n", stage
            committed = {"first-part-committed": 2, "cursor-written": 4, "committed": 5}.get(stage, 0)
            assert len(shop.started()) == before + committed, stage
            shop.poll(after=10)
            assert shop.started() == [order["id"] for order in shop.orders], stage


def test_nodes_share_the_polls_and_one_that_lost_its_lease_commits_nothing(shop, rig):
    shop.save()
    other = rig.service(rig.node(slots=0), Poller)
    shop.add(1)
    release = hanging(shop)
    rig.clock.advance(60)
    other.step()
    wait_until(lambda: len(shop.server.requests) == 2)
    for _ in range(5):
        rig.clock.advance(4)
        other.step()
        shop.poller.settle()
    assert len(shop.server.requests) == 2

    shop.serve()
    shop.poll(after=10)
    assert shop.started() == [1]
    shop.add(2)
    release.set()
    other.settle()
    assert shop.started() == [1]
    shop.poll()
    assert shop.started() == [1, 2]


@one_database
def test_a_stopping_node_hands_its_poll_on_at_once(shop, rig):
    release = hanging(shop)
    shop.apply(shop.definition(start_from="beginning"))
    stopping = rig.service(rig.node(slots=0), Poller)
    stopping.step()
    wait_until(lambda: shop.server.requests)
    stopping.close()
    shop.add(1)
    shop.serve()
    shop.poll(after=0)
    assert shop.started() == [1]
    release.set()


@one_database
def test_dozens_of_hung_sources_delay_no_other_trigger_and_are_given_up(shop, rig):
    release = hanging(shop, "/hung")
    hung = [{"id": f"hung-{n}", "json": {"url": shop.server.url("/hung"), "timeout": "1h"}} for n in range(40)]
    shop.add(1)
    shop.apply(*hung, shop.definition(start_from="beginning"))
    for _ in range(3):
        shop.poller.step()
        rig.clock.advance(0.25)
    wait_until(lambda: shop.started() == [1] and len(shop.server.requests) == 41)
    rig.clock.advance(GIVE_UP_SECONDS)
    shop.poller.step()
    with rig.database.read() as tx:
        assert list(tx.execute(select(tables.polls.c.last_error)).scalars()).count("no answer for 15 minutes") == 40
    shop.poller.settle()
    release.set()


def test_errors_back_off_raise_trouble_once_and_recover_without_loss(shop, rig):
    shop.save()
    good_at = shop.health().last_good_at
    shop.add(1)
    shop.server.route("/orders", Answer(502, "<h1>Bad gateway</h1>"))
    shop.poll()
    for wait in (60, 120, 240, 480, 900, 900):
        asked = len(shop.server.requests)
        shop.poll(after=wait - 1)
        assert len(shop.server.requests) == asked
        shop.poll(after=1)
        assert len(shop.server.requests) == asked + 1
    health = shop.health()
    assert (health.state, health.failures, health.last_good_at) == ("failing", 7, good_at)
    assert "502" in health.last_error
    assert shop.told.troubles == [get_workflow(rig.caller, "shop").triggers[0].problem]
    shop.serve()
    poll_now(rig.caller, "shop", "orders")
    shop.poll(after=0)
    assert (shop.started(), shop.health().state) == ([1], "active")
    assert get_workflow(rig.caller, "shop").triggers[0].problem is None


def test_retry_after_holds_against_poll_now_and_an_edit(shop, rig):
    shop.server.route("/orders", Answer(429, headers={"Retry-After": "600"}))
    shop.save()
    poll_now(rig.caller, "shop", "orders")
    shop.save(filter="id > 0")
    shop.poll(after=599)
    assert len(shop.server.requests) == 1
    shop.poll(after=1)
    assert len(shop.server.requests) == 2


@one_database
def test_any_exception_fails_the_poll_and_shows_no_secret(shop, rig, monkeypatch):
    save_connection(rig.caller, "api", url=shop.server.url(), secret="hunter2-token")

    def broken(source, cursor, context):
        raise KeyError(context.connections.get("api").secret)

    monkeypatch.setattr(JsonSource, "poll", broken)
    shop.save()
    assert shop.health().last_error == "KeyError: '***'"


def test_filtered_items_are_stretches_and_editing_the_filter_replays_nothing(shop):
    shop.save(filter="id > least", workflow={"variables": {"least": 10}})
    shop.add(1, 2, 11, 3)
    shop.poll()
    shop.add(4, 5)
    shop.poll()
    assert (shop.started(), shop.skipped()) == ([11], [("filter", 2), ("filter", 3)])
    shop.add(6, 0)
    shop.save(filter="id > 0")
    assert (shop.started(), shop.skipped()[2:]) == ([11, 6], [("filter", 1)])


def test_an_item_that_cannot_be_read_is_recorded_and_the_rest_go_on(shop, rig):
    shop.save(filter="total > 0")
    shop.orders += [{"total": 1}, {"id": 1}, {"id": "nul\0" + "x" * 5000, "total": 1}, {"id": 3, "total": 1}]
    shop.poll()
    shop.poll()
    assert len(shop.started()) == 2
    keyless, unfit = [run.reason for run in rig.runs("shop") if run.cause == "unreadable"]
    assert 'no "id"' in keyless and "filter" in unfit and "total" in unfit
    assert unfit in shop.health().last_error


def test_a_backlog_is_followed_at_once_even_through_empty_pages(shop, monkeypatch):
    pages = [Page([], 1, 3), Page([Item("a", {"id": 1}), Item("a", {"id": 1})], 2, 2), Page([], 3, 1), Page([], 3, 1)]
    pages.append(Page([Item("a", {"id": 1}), Item("big", {"text": "x" * 5_000_000}), Item("b", {"id": 2})], 4))
    monkeypatch.setattr(JsonSource, "poll", lambda *_: pages.pop(0))
    shop.save()
    assert (shop.started(), shop.health().backlog, len(pages)) == ([1], 1, 1)
    shop.poll(after=1)
    assert (shop.started(), shop.health().backlog, shop.skipped()) == ([1, 2], 0, [("unreadable", 1)])


@one_database
def test_the_start_is_fixed_when_the_trigger_is_saved(shop, rig):
    now = rig.clock.now()
    shop.apply(shop.definition({"time": "at"}))
    shop.add(1, at=now - 1)
    shop.add(2, at=now + 1)
    rig.clock.advance(3600)
    assert shop.health().state == "stalled"
    shop.apply(shop.definition({"time": "at"}), title="Edited")
    shop.poll()
    assert shop.started() == [2]


def test_another_origin_starts_from_now_and_its_ids_are_its_own(shop):
    shop.add(1, 2)
    shop.save(start_from="beginning")
    shop.orders[:] = [{"id": 7}]
    shop.save({"url": shop.serve("/other")}, start_from="beginning")
    shop.add(1)
    shop.poll()
    assert shop.started() == [1, 2, 1]


@one_database
def test_a_test_fetch_and_a_deletion_at_the_source_move_nothing(shop, rig):
    shop.save()
    shop.add(1, 2)
    assert fetch_sample(rig.caller, "shop", "orders").fields == {"id": 2}
    shop.poll()
    shop.orders.pop()
    shop.poll()
    assert shop.started() == [1, 2]


@one_database
def test_a_feed_that_is_unsorted_undated_and_edited_runs_each_entry_once(shop):
    def publish(*entries):
        items = "".join(f"<item><link>http://x.test/{n}</link><title>{title}</title></item>" for n, title in entries)
        return shop.server.route("/feed", Answer(body=f'<rss version="2.0"><channel>{items}</channel></rss>'))

    shop.apply({"id": "news", "feed": {"url": publish((1, "old"))}})
    for entries in ([(1, "old")], [(2, "b"), (1, "edited")], [(1, "old"), (3, "c"), (2, "b again")]):
        publish(*entries)
        shop.poll()
    assert shop.started("title") == ["b", "c"]


def test_items_wait_at_the_source_through_a_long_pause(shop, rig):
    shop.add(1)
    shop.save()
    pause_workflow(rig.caller, "shop")
    shop.add(2)
    shop.poll(after=400 * DAY)
    shop.sweep()
    assert (len(shop.server.requests), shop.health().state) == (1, "paused")
    resume_workflow(rig.caller, "shop")
    shop.poll(after=0)
    assert shop.started() == [2]


@one_database
@pytest.mark.parametrize(("away", "started"), [(60, [1]), (2 * DAY, [])])
def test_a_trigger_that_comes_back_soon_goes_on_and_one_that_comes_back_late_is_new(shop, away, started):
    shop.save()
    shop.apply()
    shop.add(1)
    shop.poll(after=away)
    shop.save()
    assert shop.started() == started


@one_database
def test_a_trigger_saved_disabled_starts_when_it_is_enabled(shop, rig):
    shop.save({"time": "at"}, {"enabled": False})
    shop.add(1, at=rig.clock.now() + 1)
    shop.poll()
    shop.save({"time": "at"})
    assert (shop.started(), shop.health().state) == ([], "active")


def test_keys_stay_while_the_source_lists_them_and_are_not_written_on_every_poll(shop, rig, monkeypatch):
    monkeypatch.setattr(seen_keys, "KEPT_DAYS", 1)
    monkeypatch.setattr(seen_keys, "REFRESHED_AFTER_DAYS", 3)
    shop.add("stays", "goes")
    shop.save()
    shop.orders.pop()
    history = []
    for _ in range(6):
        shop.poll(after=DAY)
        shop.sweep()
        with rig.database.read() as tx:
            history.append(dict(tx.execute(select(tables.seen_keys.c["key", "day"])).all()))
    assert [each["stays"] for each in history] == [0, 0, 3, 3, 3, 6]
    assert (list(history[-1]), shop.started()) == (["stays"], [])


def test_polls_go_on_after_the_clock_steps_back(shop, rig):
    shop.save()
    rig.clock.jump(-30 * DAY)
    shop.add(1)
    shop.sweep()
    shop.poll(after=0)
    assert shop.started() == [1]


def test_a_trigger_whose_id_passes_to_a_schedule_is_polled_no_more(shop, rig):
    shop.save()
    shop.apply({"id": "orders", "cron": "@yearly"})
    shop.poll()
    assert (len(shop.server.requests), get_plan(rig.caller).app_triggers) == (1, 0)

    shop.save()
    shop.apply()
    keyed = TriggerDraft("orders", "every")
    rig.database.transact(lambda tx: save_triggers(tx, [(find_workflow(tx, rig.caller, "shop").id, keyed)], False))
    for _ in range(3):
        shop.poll(after=900)
    assert (shop.told.troubles, get_plan(rig.caller).app_triggers) == ([], 0)


def test_a_renamed_trigger_takes_the_pending_items_and_repeats_none(shop):
    shop.add("old")
    shop.save()
    for name, item in (("orders", "seen"), ("sales", "pending"), ("orders", "back")):
        shop.add(item)
        shop.apply(shop.definition(id=name))
        shop.poll()
    assert shop.started() == ["seen", "pending", "back"]
    shop.add("elsewhere")
    shop.apply(shop.definition({"url": shop.serve("/returns")}, id="returns"))
    shop.poll()
    assert len(shop.started()) == 3

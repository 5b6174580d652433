import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.api import Api, ok, refused
from tickwork.api.app import create_api
from tickwork.operations.metrics import Tally
from tickwork.store.pruning import delete_runs

WORKFLOWS = """
    {id: good, steps: [{text: x}]}
    ---
    {id: bad, steps: [{text: "{{ missing }}"}]}
"""


def scrape(client):
    samples = [
        each for family in text_string_to_metric_families(client.get("/metrics").text) for each in family.samples
    ]
    return {
        " ".join(
            [each.name.removeprefix("tickwork_"), *(v for k, v in each.labels.items() if k != "workspace")]
        ): each.value
        for each in samples
    }


def test_the_figures_hold_across_nodes_restarts_and_pruning(api, rig):
    rig.apply(WORKFLOWS)
    run_ids = [rig.start("good"), rig.start("good"), rig.start("bad")]
    rig.start("good", at=rig.clock.now() + 3_600_000)
    rig.clock.advance(2)
    waiting = scrape(api.viewer)
    assert (waiting["queue_depth slot"], waiting["queue_depth time"], waiting["oldest_wait_seconds"]) == (3, 1, 2)
    assert waiting["slots"] == waiting["schedulers"] == 0

    first = rig.node(slots=2)
    first.settle()
    rig.stop(first)
    with rig.database.write() as tx:
        assert delete_runs(tx, run_ids) == 3
    rig.start("good")
    (second := rig.node(slots=3)).settle()
    rig.service(second, Tally).step()
    rig.node(slots=4, fires_schedules=False)

    figures = scrape(api.viewer)
    assert (figures["attempts_total succeeded"], figures["attempts_total failed"]) == (3, 1)
    assert [figures[f"lateness_seconds_bucket {bound}"] for bound in ("0.005", "1.0", "2.5", "+Inf")] == [1, 1, 4, 4]
    assert (figures["lateness_seconds_sum"], figures["oldest_wait_seconds"]) == (6, 0)
    assert [figures[name] for name in ("slots", "busy_slots", "workers", "schedulers")] == [7, 0, 2, 1]
    assert {name for name, value in scrape(api.stranger).items() if value} == {"slots", "workers", "schedulers"}


@pytest.mark.one_database
def test_health_fails_while_the_node_takes_no_turns(rig):
    node = rig.node()
    with Api(rig, create_api(rig.installation, node)) as api:
        assert ok(api.anonymous.get("/healthz")) == {"status": "ok"}
        rig.clock.advance(60)
        refused(api.anonymous.get("/healthz"), 503)
        node.settle()
        ok(api.anonymous.get("/healthz"))

"""Failures, recoveries, output and trigger trouble become alerts in the transaction that records them."""

from unittest.mock import Mock

import pytest
from sqlalchemy import func, select, update

from tests.support.web_server import Answer, WebServer
from tickwork.engine.alerts import notice
from tickwork.engine.alerts.watcher import AlertWatcher
from tickwork.engine.options import Ended
from tickwork.engine.polling.poller import Poller
from tickwork.engine.programs import Programs
from tickwork.model.runs import Claim, Outcome, RunState
from tickwork.operations.finding import find_workflow
from tickwork.store.tables.alerts import alerts, deliveries, incidents
from tickwork.store.tables.workflows import triggers

# It fails unless it is given `word`.
JOB = "id: job\ncollaborators: ana@example.com\nsteps: [{text: '{{ word }}'}]\n"
HELD = "id: job\ncollaborators: ana@example.com\nsteps: [{task: hold}]\n"


def rows(rig, *tables):
    with rig.database.read() as tx:
        return [tx.execute(select(func.count()).select_from(table)).scalar() for table in tables]


def tell_of(rig, state, count):
    with rig.database.write() as tx:
        route = find_workflow(tx, rig.caller, "job").route
        program = Programs().load(tx, [route.version_id])[route.version_id]
        claim = Claim(0, tx.now, 1, 1, *route[:3], None, None, None, None, tx.now, None, None)
        tx.rows, tx.execute = Mock(wraps=tx.rows), Mock(wraps=tx.execute)
        AlertWatcher().attempts_ended(tx, [Ended(Outcome(claim, state, tx.now, reason="down"), program)] * count)
    # An empty batch never reaches the database.
    return tx.execute.call_count + sum(call.args[1:] != ([],) for call in tx.rows.call_args_list)


def test_the_first_failure_is_mailed_at_once_then_a_digest_then_the_recovery(desk, rig):
    rig.apply(JOB)
    node = rig.node()
    first, *_ = [desk.run(node) for _ in range(4)]
    desk.wait(299, node)
    assert desk.subjects() == ["job failed"]
    assert f"https://tickwork.example.com/runs/{first}\n" in desk.smtp.mails[0].body
    assert rig.run(first).reason in desk.smtp.mails[0].body
    desk.wait(1, node)
    desk.run(node, word="fine")
    desk.run(node, word="fine")
    desk.send(node)
    assert desk.subjects() == ["job failed", "job failed 3 more times", "job has recovered"]
    desk.wait(7 * 3600, node)
    assert rows(rig, incidents, alerts) == [0, 3]
    desk.wait(30 * 86400, node)
    assert rows(rig, alerts, deliveries) == [0, 0]


@pytest.mark.one_database
def test_an_outage_of_200_000_runs_gives_a_handful_of_mails_and_rows(desk, rig):
    rig.apply(JOB)
    node = rig.node()
    for _ in range(20):
        tell_of(rig, RunState.FAILED, 10_000)
        desk.wait(300, node)
    desk.run(node, word="fine")
    desk.send(node)
    assert desk.kinds() == ["failure"] * 4 + ["recovery"]
    assert "200,000 times" in desk.smtp.mails[-1].body
    assert (len(desk.smtp.mails), *rows(rig, incidents, deliveries)) == (5, 1, 5)


@pytest.mark.one_database
def test_a_batch_of_successes_costs_one_statement(rig):
    rig.apply(JOB)
    assert tell_of(rig, RunState.SUCCEEDED, 1000) == 1


@pytest.mark.one_database
def test_a_failure_is_told_once_its_retries_are_spent_also_from_a_worker_alone(desk, rig):
    rig.apply(JOB + "retries: 1\n")
    worker = rig.node(fires_schedules=False)
    desk.run(worker)
    assert desk.kinds() == []
    rig.run_for(10, worker, step=10)
    desk.send(rig.node(slots=0))
    assert desk.subjects() == ["job failed"]


def test_a_lost_worker_is_told_although_a_retry_follows(desk, rig):
    rig.apply(HELD + "retries: 1\n")
    dying, scheduler = desk.holder.node(), rig.node(slots=0)
    rig.start("job")
    dying.settle(attempts=False)
    desk.wait(34, scheduler, step=2)
    assert desk.subjects() == ["job lost its worker"]
    assert "Next attempt" in desk.smtp.mails[0].body


@pytest.mark.one_database
def test_a_timeout_is_told(desk, rig):
    rig.apply(HELD + "timeout: 10ms\n")
    desk.run(node := desk.holder.node())
    desk.send(node)
    assert desk.subjects() == ["job timed out"]


def test_output_is_mailed_each_time_there_is_some_and_a_failure_carries_its_own(desk, rig):
    rig.apply("""
        id: job
        notify: {on: [output, failure], to: ana@example.com}
        steps: [{shell: 'printf %s "$SAY"; exit $CODE', env: {SAY: "{{ say }}", CODE: "{{ code }}"}}]
    """)
    node = rig.node()
    for say, code in [("一つ目", 0), ("", 0), ("second", 0), ("broken", 1), ("", 0)]:
        desk.run(node, say=say, code=code)
    desk.send(node)
    assert desk.subjects() == ["Output of job", "Output of job", "job failed"]
    for mail, said in zip(desk.smtp.mails, ["一つ目", "second", "broken"], strict=True):
        assert f"Output:\n{said}\n" in mail.body


@pytest.mark.one_database
def test_only_the_chosen_events_are_sent_and_the_rest_are_recorded(desk, rig):
    rig.apply(JOB + "notify: {on: success}\n")
    node = rig.node()
    desk.run(node, word="a")
    desk.run(node, word="b")
    desk.run(node)
    desk.send(node)
    assert desk.subjects() == ["job succeeded"] * 2
    assert desk.kinds() == ["success", "success", "failure"]


def test_trigger_trouble_is_told_and_so_is_its_end(desk, rig):
    rig.apply(JOB + "variables: {word: hi}\ntriggers: [{id: tick, every: 10s}]\n")
    node = rig.node()
    with rig.database.write() as tx:
        timing = tx.execute(select(triggers.c.timing)).scalar()
        tx.execute(update(triggers).values(timing="not a timing"))
    desk.wait(80, node, step=10)
    assert desk.subjects() == ["A trigger of job is not working"]
    assert "Trigger: tick" in desk.smtp.mails[0].body
    with rig.database.write() as tx:
        tx.execute(update(triggers).values(timing=timing))
    desk.wait(60, node, step=20, attempts=True)
    assert desk.subjects()[1:] == ["The triggers of job have recovered"]


@pytest.mark.one_database
def test_items_that_cannot_be_read_are_told_and_grouped(desk, rig):
    with WebServer() as shop:
        shop.route("/orders", Answer(json=[]))
        rig.apply(JOB + f"triggers: [{{id: orders, json: {{url: '{shop.url('/orders')}', key: id}}, poll: 1m}}]")
        node = rig.node()
        rig.service(node, Poller).settle()
        shop.route("/orders", Answer(json=[{"no id": n} for n in range(3)]))
        rig.clock.advance(60)
        rig.service(node, Poller).settle()
    desk.wait(300, node)
    assert desk.subjects() == ["job received an item that it cannot read", "job could not read 2 more items"]


def test_a_notice_is_raised_once_for_its_key(desk, rig):
    rig.apply(JOB)
    with rig.database.write() as tx:
        workflow_id = find_workflow(tx, rig.caller, "job").id
        assert [notice(tx, workflow_id, key, f"about {key}\0") for key in "aab"] == [True, False, True]
    desk.send(rig.node())
    assert desk.subjects() == ["job needs attention"] * 2
    assert "about b" in desk.smtp.mails[1].body

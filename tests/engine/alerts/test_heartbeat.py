"""The outside monitor hears from a node only while its scheduler takes turns."""

import pytest

from tests.support.web_server import Answer, WebServer
from tickwork.engine.alerts.heartbeat import PING_SECONDS, RETRY_SECONDS, Heartbeat
from tickwork.model.errors import SetupError

pytestmark = pytest.mark.one_database


def test_pings_stop_while_the_scheduler_stands_still_and_a_failed_one_is_repeated_soon(rig):
    with WebServer() as monitor:
        monitor.route("/ping", Answer(500), Answer())
        rig.configure(heartbeat_url=monitor.url("/ping"))
        heartbeat = rig.service(node := rig.node(), Heartbeat)
        assert [heartbeat.step(), heartbeat.step()] == [RETRY_SECONDS, PING_SECONDS]
        rig.clock.advance(60)
        heartbeat.step()
        assert len(monitor.requests) == 2
        node.settle()
        heartbeat.step()
        assert len(monitor.requests) == 3


def test_a_malformed_url_stops_the_start(rig):
    rig.configure(heartbeat_url="monitor/ping")
    with pytest.raises(SetupError, match="TICKWORK_HEARTBEAT_URL"):
        rig.node()

"""Recorders and plans on a rig, whose clock starts on a Monday at 09:00 UTC."""

from tests.support.waiting import wait_until
from tickwork.operations.connections import save_connection
from tickwork.operations.task_table import get_row
from tickwork.recording.channels import list_channels
from tickwork.recording.plans import save_plan
from tickwork.recording.recorders import save_recorder
from tickwork.recording.settings import PlanSettings, RecorderSettings

PAIR = {"kind": "http", "start": {"path": "/start?name={{ stream }}"}, "stop": {"path": "/stop?name={{ stream }}"}}


def add_recorder(rig, name, url, secret=None, caller=None, **settings):
    save_connection(rig.caller, name, url=url, secret=secret)
    save_recorder(caller or rig.caller, name, RecorderSettings(**settings or PAIR))


def add_plan(rig, name, hours, timezone="UTC", **streams):
    """`streams` are by recorder."""
    channels = [{"recorder": recorder, "stream": each} for recorder, names in streams.items() for each in names]
    return save_plan(rig.caller, name, PlanSettings(hours=hours, timezone=timezone, channels=channels))


def channels(rig, **filters):
    return list_channels(rig.caller, limit=1000, **filters).items


def states(rig, **filters):
    return {each.stream: (each.wanted, each.actual) for each in channels(rig, **filters)}


def cycle(rig, node, seconds=1, **filters):
    """Let time pass, run one cycle, and wait for the calls that it left to finish in the background."""
    rig.run_for(seconds, node, step=seconds)
    wait_until(lambda: not any(each.switching for each in channels(rig, **filters)))


def logs(rig):
    return get_row(rig.caller, "video-project").logs

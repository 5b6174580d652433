from dataclasses import replace

from tests.support.access import Row
from tickwork.operations.connections import save_connection
from tickwork.recording.plans import save_plan
from tickwork.recording.recorders import save_recorder
from tickwork.recording.settings import PlanSettings, RecorderSettings

RECORDER, PLAN = "/api/v1/recording/recorders/{name}", "/api/v1/recording/plans/{name}"


def a_recorder(rig, name):
    """Without host access, so that any editor may change it."""
    save_connection(rig.caller, name, url="https://recorder.invalid")
    save_recorder(replace(rig.caller, is_administrator=False), name, RecorderSettings(kind="mediamtx"))


def a_plan(rig, name):
    a_recorder(rig, name)
    save_plan(rig.caller, name, PlanSettings(hours="MON", channels=[{"recorder": name, "stream": "door"}]))


ROWS = [
    Row("GET /api/v1/recording/recorders", "viewer", a_recorder),
    Row(f"GET {RECORDER}", "viewer", a_recorder),
    Row(f"PUT {RECORDER}", "editor", a_recorder, lambda name: {"json": {"kind": "zlmediakit"}}),
    Row(f"DELETE {RECORDER}", "editor", a_recorder),
    Row("GET /api/v1/recording/plans", "viewer", a_plan),
    Row(f"GET {PLAN}", "viewer", a_plan),
    Row(f"PUT {PLAN}", "editor", send=lambda name: {"json": {"hours": "MON"}}, stranger=200),
    Row(f"PUT {PLAN}", "operator", a_plan, lambda name: {"json": {"enabled": False}}),
    Row(f"DELETE {PLAN}", "editor", a_plan),
    Row(f"POST {PLAN}/channels", "editor", a_plan, lambda name: {"json": [{"recorder": name, "stream": "yard"}]}),
    Row(f"DELETE {PLAN}/channels", "editor", a_plan, lambda name: {"params": {"recorder": name, "stream": "door"}}),
    Row(f"POST {PLAN}/import", "editor", a_plan, lambda name: {"content": f"recorder,stream\n{name},yard"}),
    Row("GET /api/v1/recording/channels", "viewer", a_plan),
]

from tests.support.pages import Row
from tickwork.operations.editing import create_workflow
from tickwork.operations.variable_sets import save_variable_set

WORKFLOW = "/workflows/{name}"
SCHEDULE = {"kind": "cron", "cron": "0 10 25 * *", "timezone": "UTC", "version": 1}


def text_of(name, text="hello"):
    # From the beginning, so that saving it makes no first poll.
    news = "{id: news, feed: {url: 'https://example.com'}, start_from: beginning}"
    triggers = "[{id: daily, cron: '@daily'}, {id: hook, webhook: {}}, " + news + "]"
    return f"{{id: {name}, triggers: {triggers}, steps: [{{text: {text}}}]}}"


def having(trigger=None):
    def prepare(rig, name):
        create_workflow(rig.caller, text_of(name))
        save_variable_set(rig.caller, name, "sample", {"region": "east"})
        return {"trigger": trigger, "number": 1}

    return prepare


def version(name):
    return {"version": 1}


ROWS = [
    Row("GET /workflows", "viewer", having()),
    Row("GET /workflows/@new", "editor"),
    Row("POST /workflows/@new", "editor", send=lambda name: {"yaml": text_of(name)}, allowed=303),
    Row(f"GET {WORKFLOW}", "viewer", having()),
    Row(f"GET {WORKFLOW}/edit", "editor", having()),
    Row(f"POST {WORKFLOW}/edit", "editor", having(), lambda name: {"yaml": text_of(name, "bye"), "version": 1}, 303),
    Row(f"GET {WORKFLOW}/versions", "viewer", having()),
    Row(f"POST {WORKFLOW}/versions/{{number}}/restore", "editor", having(), version),
    Row(f"POST {WORKFLOW}/pause", "operator", having()),
    Row(f"POST {WORKFLOW}/resume", "operator", having()),
    Row(f"GET {WORKFLOW}/run", "operator", having()),
    Row(f"POST {WORKFLOW}/run", "operator", having(), allowed=303),
    Row(f"POST {WORKFLOW}/reset-overrides", "operator", having()),
    Row(f"POST {WORKFLOW}/delete", "editor", having(), version),
    Row(f"GET {WORKFLOW}/schedules/{{trigger}}", "operator", having("daily")),
    Row(f"POST {WORKFLOW}/schedules/{{trigger}}", "operator", having("daily"), lambda name: SCHEDULE, 303),
    Row(f"POST {WORKFLOW}/schedules/{{trigger}}/preview", "operator", having("daily"), lambda name: SCHEDULE),
    Row(f"GET {WORKFLOW}/triggers/{{trigger}}", "editor", having("news")),
    Row(f"POST {WORKFLOW}/triggers/{{trigger}}", "editor", having("news"), version, 303),
    Row(f"POST {WORKFLOW}/triggers/{{trigger}}/delete", "operator", having("daily"), version),
    Row(f"POST {WORKFLOW}/triggers/{{trigger}}/poll", "operator", having("news")),
    # Nothing has been delivered yet.
    Row(f"POST {WORKFLOW}/triggers/{{trigger}}/sample", "editor", having("hook"), allowed=409),
    Row(f"POST {WORKFLOW}/triggers/{{trigger}}/address", "editor", having("hook")),
    Row(f"GET {WORKFLOW}/variable-set", "viewer", having(), lambda name: {"set": "sample"}),
    Row(f"POST {WORKFLOW}/variable-set", "editor", having(), lambda name: {"name": "other"}, 303),
    Row(f"POST {WORKFLOW}/variable-set/delete", "editor", having(), lambda name: {"set": "sample"}),
]

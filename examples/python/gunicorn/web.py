"""`gunicorn web:application --workers 3`, with or without `--preload`. Each due time runs once, in one of them."""

import json

from tickwork import Run, Tickwork

app = Tickwork("sqlite:///tickwork.db", name="web")


@app.task(every=1)
def heartbeat(run: Run) -> None:
    run.log("due at", run.due_at)


@app.task
def shout(run: Run) -> str:
    return str(run.variables["text"]).upper()


def application(environ, start_response):
    result = app.enqueue(shout, {"text": environ["PATH_INFO"].strip("/")}).result(timeout=25)
    start_response("200 OK", [("Content-Type", "application/json")])
    return [json.dumps(result).encode()]

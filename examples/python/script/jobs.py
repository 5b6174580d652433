"""A plain script. `python jobs.py` runs two tasks and ends; `python jobs.py serve` stays up and fires the schedules."""

import sys

from tickwork import Run, Tickwork

app = Tickwork("sqlite:///tickwork.db", name="jobs")


@app.task("send-digest", retries=2, timeout="1m")
def send_digest(run: Run) -> str:
    run.log("sending with the idempotency key", run.key)
    return f"sent to user {run.variables['user']}"


def list_devices() -> list[str]:
    return [f"camera-{number}" for number in range(100)]


@app.task("sync-devices", every="5m", items=list_devices, batch_size=40, batch_timeout=30)
def sync_devices(run: Run, batch: list[str]) -> int:
    return len(batch)


if __name__ == "__main__":
    app.schedule(send_digest, key="user-7", cron="30 7 * * *", timezone="Europe/Paris", variables={"user": 7})
    if sys.argv[1:] == ["serve"]:
        app.run()
    else:
        with app.running():
            print(app.enqueue(send_digest, {"user": 7}).result(timeout=60))
            print(app.enqueue(sync_devices).result(timeout=60))

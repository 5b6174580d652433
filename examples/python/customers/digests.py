"""`uvicorn digests:api`. Each customer chooses when their digest goes out."""

from contextlib import asynccontextmanager
from datetime import datetime, time

from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from tickwork import InvalidInputError, NotFoundError, Run, Tickwork

app = Tickwork("sqlite:///tickwork.db", name="digests")


def send_mail(customer: int, subject: str, idempotency_key: str) -> None:
    """Your mail service goes here."""
    print(f"to customer {customer}: {subject} ({idempotency_key})")


@app.task("send-digest", retries=3, timeout="2m")
def send_digest(run: Run) -> str:
    # The due time is in the customer's zone, and is the same on a retry, as is the key.
    subject = f"Your digest for {run.due_at:%A %d %B}"
    send_mail(run.variables["customer"], subject, run.key)
    return subject


@asynccontextmanager
async def lifespan(api: FastAPI):
    async with app.running():
        yield


api = FastAPI(lifespan=lifespan)


class Choice(BaseModel):
    at: time
    days: str = "MON-FRI"
    timezone: str


class Digest(BaseModel):
    next_at: datetime | None
    paused: bool


@api.put("/customers/{customer}/digest")
def choose_digest(customer: int, choice: Choice) -> Digest:
    # Without its spaces, `days` is one field of the expression whatever a customer types.
    cron = f"{choice.at.minute} {choice.at.hour} * * {''.join(choice.days.split())}"
    app.schedule(send_digest, key=customer, cron=cron, timezone=choice.timezone, variables={"customer": customer})
    return get_digest(customer)


@api.get("/customers/{customer}/digest")
def get_digest(customer: int) -> Digest:
    if (schedule := app.get_schedule(send_digest, customer)) is None:
        raise HTTPException(404, "this customer has no digest")
    return Digest(next_at=schedule.next_due_at, paused=schedule.paused)


@api.post("/customers/{customer}/digest/pause")
def pause_digest(customer: int) -> Digest:
    app.pause_schedule(send_digest, customer)
    return get_digest(customer)


@api.post("/customers/{customer}/digest/resume")
def resume_digest(customer: int) -> Digest:
    app.resume_schedule(send_digest, customer)
    return get_digest(customer)


@api.post("/customers/{customer}/digest/send")
async def send_now(customer: int) -> str:
    handle = await app.aenqueue(send_digest, {"customer": customer})
    return await handle.aresult(timeout=60)


@api.delete("/customers/{customer}/digest")
def cancel_digest(customer: int) -> bool:
    return app.unschedule(send_digest, customer)


@api.exception_handler(InvalidInputError)
@api.exception_handler(NotFoundError)
def explain(request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, 404 if isinstance(error, NotFoundError) else 422)

"""`uvicorn service:api`. The node lives as long as the server, and isolate=False tasks share its event loop."""

import asyncio
from contextlib import asynccontextmanager

from fastapi import FastAPI

from tickwork import Run, Tickwork

app = Tickwork("sqlite:///tickwork.db", name="service")


@asynccontextmanager
async def lifespan(api: FastAPI):
    api.state.greetings = asyncio.Queue()
    async with app.running():
        yield


api = FastAPI(lifespan=lifespan)


@app.task(isolate=False, timeout=10)
async def greet(run: Run) -> None:
    await api.state.greetings.put(f"Hello, {run.variables['name']}")


@app.task(timeout="5m")
def add_up(run: Run) -> int:
    """Work for the processor goes to a child, where it cannot hold up requests."""
    return sum(range(run.variables["below"]))


@api.post("/greetings/{name}")
async def post_greeting(name: str) -> dict[str, int]:
    return {"run": (await app.aenqueue(greet, {"name": name})).id}


@api.get("/greetings/next")
async def next_greeting() -> str:
    return await api.state.greetings.get()


@api.get("/sums/{below}")
async def get_sum(below: int) -> int:
    handle = await app.aenqueue(add_up, {"below": below})
    return await handle.aresult(timeout=60)

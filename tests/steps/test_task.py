import asyncio
import functools
import importlib
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.support.step_context import PlainContext, PlainHost, PlainRun, eventually
from tickwork.model.errors import InvalidInputError, StepError
from tickwork.steps.children.loading import in_child
from tickwork.steps.children.locator import check_importable
from tickwork.steps.handlers import Handler, Handlers, HandlerSet
from tickwork.steps.run import Run
from tickwork.steps.task import TaskStep

ROOT = Path(__file__).parents[2]
SHOP = """
import contextlib, functools, os

started = False

def start():
    global started
    started = True

@contextlib.contextmanager
def around(run):
    run.log("before")
    try:
        yield
    finally:
        run.log("after")

def plain(run, batch):
    run.log("during")
    return [os.getpid(), started, batch]

async def awaited(run, batch):
    return plain(run, batch)

def devices():
    yield from (1, 2)

async def devices_of(run):
    return run.variables["devices"]

def bad_result(run): return object()
def leave(run): raise SystemExit(3)
def stop(run): raise StopIteration
"""
SCRIPT = """
import asyncio, functools, json, os, sys
from tests.support.step_context import PlainContext, PlainHost
from tickwork.steps.children.loading import importing_in_child, in_child, worker_settings
from tickwork.steps.children.locator import Locator, check_importable
from tickwork.steps.handlers import Handler, Handlers, HandlerSet
from tickwork.steps.task import TaskStep

handlers = {}
at_import = [sys.argv[1], os.environ["TICKWORK_DB"], importing_in_child()]

def task(function):
    check_importable(function)
    handlers[function.__name__] = Handler(function.__name__, function)
    return functools.wraps(function)(lambda: "not the handler")

@task
def report(run):
    return [at_import, in_child(), importing_in_child(), os.environ.get("TICKWORK_DB"), dict(worker_settings())]

async def main():
    async with PlainHost() as host:
        host.resource(Handlers).add(HandlerSet("shop", "default", handlers, locator=Locator("__main__")))
        print(json.dumps(await TaskStep(task="report").run(PlainContext(host=host))))

if __name__ == "__main__":
    def hidden(run): ...
    try:
        check_importable(hidden)
    except ValueError as error:
        print(error, file=sys.stderr)
    asyncio.run(main())
"""


@pytest.fixture
def shop(tmp_path, monkeypatch):
    (tmp_path / "task_shop.py").write_text(SHOP)
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("task_shop")
    del sys.modules["task_shop"]


def app(*handlers, name="shop", **keys):
    return HandlerSet(name, "default", {handler.name: handler for handler in handlers}, **keys)


def on_worker(scenario, *apps):
    async def run():
        async with PlainHost(slots=2) as host:
            for each in apps:
                host.resource(Handlers).add(each)
            return await scenario(host)

    return asyncio.run(run())


@pytest.mark.parametrize("isolate", [True, False])
@pytest.mark.parametrize(("function", "items"), [("plain", "devices"), ("awaited", "devices_of")])
def test_a_handler_and_its_items_run_inside_the_hooks(shop, isolate, function, items):
    step = TaskStep(task="sync", app="shop", items=True)

    async def scenario(host):
        assert step.has_items and not step.reaches_host
        assert await step.items(PlainContext(host=host, variables={"devices": [1, 2]})) == [1, 2]
        context = PlainContext(host=host, portion={"batch": [1]})
        pid, started, batch = await step.run(context)
        assert (pid != os.getpid(), started, batch) == (isolate, isolate, [1])
        assert context.output == "before\nduring\nafter\n"

    handler = Handler("sync", getattr(shop, function), getattr(shop, items), isolate)
    on_worker(scenario, app(handler, child_start=[shop.start], around_run=[shop.around]))


def test_warm_children_are_the_ones_that_run(shop):
    async def scenario(host):
        await host.resource(Handlers).warm()
        await host.resource(Handlers).warm()
        children = Path(f"/proc/self/task/{threading.get_native_id()}/children")
        before = children.read_text().split() if children.exists() else pytest.skip("/proc lists no children")
        calls = [TaskStep(task="t").run(PlainContext(host=host, portion={"item": 1})) for _ in range(2)]
        pids = {str(result[0]) for result in await asyncio.gather(*calls)}
        assert len(pids) == 2 and pids <= set(before)

    on_worker(scenario, app(Handler("t", shop.plain)))


@pytest.mark.parametrize(("function", "reason"), [("bad_result", "not JSON"), ("leave", "sys.exit"), ("stop", "Stop")])
def test_a_bad_end_in_the_workers_process_fails_only_the_step(shop, function, reason):
    with pytest.raises(StepError, match=reason):
        handler = Handler("t", getattr(shop, function), isolate=False)
        on_worker(lambda host: TaskStep(task="t").run(PlainContext(host=host)), app(handler))


def test_a_cancelled_thread_keeps_its_slot_until_it_returns():
    release = threading.Event()

    def blocked(run):
        run.log("started")
        release.wait(60)

    async def scenario(host):
        context = PlainContext(host=host)
        task = asyncio.create_task(TaskStep(task="t").run(context))
        await eventually(lambda: context.output)
        for _ in range(2):
            task.cancel()
            await asyncio.sleep(0.01)
        assert not task.done()
        release.set()
        await asyncio.wait([task])
        assert task.cancelled()

    on_worker(scenario, app(Handler("t", blocked, isolate=False)))


def test_a_handler_is_found_by_name_app_and_workspace():
    async def scenario(host):
        assert await TaskStep(task="both", app="b").run(PlainContext(host=host)) == "b"
        assert await TaskStep(task="a").run(PlainContext(host=host)) == "a"
        with pytest.raises(StepError, match="several apps"):
            await TaskStep(task="both").run(PlainContext(host=host))
        with pytest.raises(StepError, match="has not loaded"):
            await TaskStep(task="a").run(PlainContext(host=host, run=PlainRun(workspace="other")))

    def named(name):
        return app(*(Handler(task, lambda run: name, isolate=False) for task in ("both", name)), name=name)

    on_worker(scenario, named("a"), named("b"))


@pytest.mark.parametrize("how", [["shop.py"], ["-m", "shop"]])
def test_a_child_loads_the_main_script_without_running_it(tmp_path, how):
    (tmp_path / "shop.py").write_text(SCRIPT)
    env = {"PYTHONPATH": str(ROOT), "TICKWORK_DB": "sqlite:///x", "TICKWORK_KEY": "secret"}
    done = subprocess.run([sys.executable, *how, "arg"], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert "defined under `if __name__" in done.stderr and done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == [["arg", "sqlite:///x", True], True, False, None, {"TICKWORK_DB": "sqlite:///x"}]


def test_a_function_that_a_child_cannot_import_is_refused_with_the_reason():
    def nested(run): ...

    for function, reason in [
        (lambda run: None, "lambda"),
        (nested, "inside another function"),
        (functools.partial(print), "not a named function"),
        (Run().log, "method"),
    ]:
        with pytest.raises(InvalidInputError, match=reason):
            check_importable(function)
    assert not in_child()


def test_a_run_can_be_built_by_hand(capsys):
    run = Run(variables={"user": 7})
    run.log("user", run.variables["user"])
    assert capsys.readouterr().out == "user 7\n"
    assert run.due_at.tzinfo is not None

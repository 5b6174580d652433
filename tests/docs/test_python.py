"""A page's Python blocks run in order as one module, and the tests among them are called.

A block whose first line is a comment such as `# jobs.py` is a module of its own, which the others may import.
"""

import ast
import inspect
import re
import sys
from contextlib import ExitStack, contextmanager, nullcontext
from types import ModuleType, SimpleNamespace

import pytest

from tests.docs.manual import PAGES, blocks, each_page
from tickwork import Tickwork
from tickwork.testing import Sandbox

NEEDS_A_HOST_PROGRAM = re.compile(r"^from (apscheduler|celery|tickwork\.tasks\.django)\b", re.MULTILINE)
USES_THE_DATABASE = re.compile(r"^(\w+ = )?app\.(enqueue|schedule)", re.MULTILINE)

# What the examples leave to the reader's own program.
SURROUNDINGS = """
def list_devices():
    return ["door", "lobby"]

def send_digest(run):
    return "sent"

users = customers = [Record(id=number, cron="30 7 * * *", zone="Europe/Paris") for number in (7, 8)]
"""


@pytest.fixture
def new_module(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Tickwork, "run", lambda *_, **__: pytest.fail("guard app.run() with __name__"))

    def make(name):
        module = ModuleType(name)
        module.__file__ = str(tmp_path / f"{name}.py")
        monkeypatch.setitem(sys.modules, name, module)
        return vars(module)

    return make


def compiled(block):
    return compile("\n" * (block.line - 1) + block.text, block.page, "exec")


def import_from_tickwork(block):
    imports = [node for node in ast.parse(block.text).body if isinstance(node, ast.ImportFrom)]
    exec("\n".join(ast.unparse(node) for node in imports if node.module.startswith("tickwork")), {})


def call_test(test, names):
    with ExitStack() as stack:
        fixtures = [inspect.unwrap(names[name]) for name in inspect.signature(test).parameters]
        test(*(stack.enter_context(contextmanager(fixture)()) for fixture in fixtures))


# The contributing page's package is run by test_contributing.py.
@each_page([page for page in PAGES if page.name != "CONTRIBUTING.md" and blocks(page, "python", "py")])
def test_the_python_examples_run(page, new_module):
    names = new_module("example")
    names.update(app=Tickwork(name="example"), Record=SimpleNamespace)
    exec(SURROUNDINGS, names)
    names["app"].task("send-digest")(names["send_digest"])
    is_declared = False
    for block in blocks(page, "python", "py"):
        code = compiled(block)
        if NEEDS_A_HOST_PROGRAM.search(block.text):
            import_from_tickwork(block)
        elif file := re.match(r"# (\w+)\.py\n", block.text):
            exec(code, new_module(file[1]))
        else:
            with Sandbox(names["app"]) if USES_THE_DATABASE.search(block.text) else nullcontext():
                exec(code, names)
            is_declared |= "@app.task" in block.text
    for test in [value for name, value in names.items() if name.startswith("test_")]:
        call_test(test, names)
    if is_declared:
        # Most options are checked only when the tasks are saved.
        with Sandbox(names["app"]):
            pass

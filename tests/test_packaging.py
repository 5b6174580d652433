"""pyproject.toml and constraints.txt against what the source imports."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions, requires
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
USERS_EXTRAS = EXTRAS.keys() - {"test", "lint", "benchmark"}
SHIPPED = [Requirement(line) for line in PROJECT["dependencies"] + [x for name in USERS_EXTRAS for x in EXTRAS[name]]]
SOURCES = [path.read_text() for path in (ROOT / "src").rglob("*.py")]
# s3fs hands our guarded sockets to the first, Uvicorn parses HTTP with the second, and Starlette forms with the third.
USED_FOR_US = {"aiobotocore", "httptools", "python-multipart"}


def imported_modules():
    for source in SOURCES:
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_what_is_imported_is_declared_and_nothing_else():
    owners = packages_distributions()
    outside = set(imported_modules()) - sys.stdlib_module_names - {"tickwork"}
    imported = {canonicalize_name(owners[module][0]) for module in outside}
    assert imported | USED_FOR_US == {canonicalize_name(each.name) for each in SHIPPED}


def test_each_dependency_has_a_lower_bound():
    assert [each.name for each in SHIPPED if not {">=", "=="} & {bound.operator for bound in each.specifier}] == []


def test_each_extra_that_a_message_names_exists():
    assert {name for source in SOURCES for name in re.findall(r'missing_extra\("(\w+)"', source)} <= USERS_EXTRAS


def test_the_constraints_pin_whatever_the_extras_install():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    assert [line for line in lines if not re.fullmatch(r"[\w.-]+==[\w.]+", line)] == []
    pins = {canonicalize_name(name): version for name, version in (line.split("==") for line in lines)}
    declared = [Requirement(line) for group in EXTRAS.values() for line in group if not line.startswith("tickwork[")]
    for each in SHIPPED + declared:
        assert pins[canonicalize_name(each.name)] in each.specifier, each

    waiting, seen = list(SHIPPED), set()
    while waiting:
        if (each := waiting.pop()) not in seen:
            seen.add(each)
            assert canonicalize_name(each.name) in pins
            for needed in map(Requirement, requires(each.name) or ()):
                if not needed.marker or any(needed.marker.evaluate({"extra": name}) for name in ("", *each.extras)):
                    waiting.append(needed)

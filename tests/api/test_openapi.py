"""Schemathesis against the OpenAPI document: no reply is a 500, and each is as the document describes it.

It talks to a real `serve` that has no worker and no network, so nothing that is generated is run or sent.
FUZZ_EXAMPLES and FUZZ_SEED make a longer or a different run.
"""

import os
import re
import subprocess
import sys
import time
from functools import cache

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.support import offline
from tests.support.access import all_rows
from tests.support.waiting import wait_until
from tickwork.api.app import create_api
from tickwork.operations.accounts import create_token

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 3))
SEED = int(os.environ.get("FUZZ_SEED", 1))
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
LEFT_OUT = {
    # These wait for other hosts, or read the folder that they are given.
    "begin_google_consent",
    "fetch_sample",
    "fetch_unsaved_sample",
    "finish_google_consent",
    "poll_now",
    "register_trigger",
    "send_test_message",
    # With no worker, this would never end.
    "follow_output",
}


@pytest.fixture
def server(rig, tmp_path):
    """Its address. At the end, it must have logged no fault."""
    rig.clock.jump(time.time() - rig.clock.now() / 1000)
    log = tmp_path / "serve.log"
    arguments = [offline.__file__, "serve", "--db", rig.url, "--port", "0", "--slots", "0"]
    with log.open("wb") as stream:
        process = subprocess.Popen([sys.executable, "-P", *arguments], cwd=tmp_path, stdout=stream, stderr=stream)
    try:
        cases_by_route()
        wait_until(lambda: "up on" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield re.search(r"listening on (\S+)", log.read_text())[1]
    finally:
        process.kill()
        process.wait()
    assert "Traceback" not in log.read_text()


@cache
def cases_by_route():
    schema = schemathesis.openapi.from_dict(create_api(None).openapi())
    # Or most wrong requests would be wrong only in their token.
    schema.config.generation.update(with_security_parameters=False)
    operations = [result.ok() for result in schema.get_all_operations()]
    assert {each.definition.raw["operationId"] for each in operations} >= LEFT_OUT
    kept = [each for each in operations if each.definition.raw["operationId"] not in LEFT_OUT]
    return {each.label: [case for mode in modes_of(each) for case in generate(each, mode)] for each in kept}


def modes_of(operation):
    """Any text is a valid name, so where names are all there is, the search for a wrong request is long and vain."""
    raw = operation.definition.raw
    typed = [
        each for each in raw.get("parameters", ()) if each["in"] == "query" or each["schema"].get("type") == "integer"
    ]
    return list(GenerationMode) if "requestBody" in raw or typed else [GenerationMode.POSITIVE]


def generate(operation, mode):
    cases = []

    @seed(SEED)
    @settings(
        max_examples=EXAMPLES, database=None, deadline=None, phases=[Phase.generate], suppress_health_check=HealthCheck
    )
    @given(operation.as_strategy(mode))
    def collect(case):
        cases.append(case)

    try:
        collect()
    except (Unsatisfiable, schemathesis.core.control.SkipTest):
        assert mode == GenerationMode.NEGATIVE, operation.label
    return cases


@pytest.mark.timeout(120 * EXAMPLES)
def test_generated_requests_get_the_replies_that_are_described(rig, server):
    rows, failures, session = {row.route: row for row in all_rows()}, {}, requests.Session()
    session.trust_env = False
    token = {"Authorization": f"Bearer {create_token(rig.caller, 'fuzzer', 'admin', administrator=True).token}"}
    for number, (route, cases) in enumerate(cases_by_route().items()):
        name = f"fuzzed-{number}"
        real = (rows[route].prepare(rig, name) if route in rows else None) or {}
        for file in rig.folder.iterdir():
            file.unlink()
        good_body = rows[route].send(name).get("json") if route in rows else None
        for index, case in enumerate(cases):
            # Few generated bodies get past the first check, so some become one change to a good body.
            if index % 3 == 1 and isinstance(good_body, dict) and isinstance(case.body, dict):
                case.body = good_body | dict(list(case.body.items())[-1:])
            # Most are aimed at something that exists, or they would get no further than a 404.
            if index % 3 != 2:
                case.path_parameters = {key: real.get(key, name) for key in case.path_parameters or ()}
            headers = {**token, "If-Match": "*"} if index % 3 != 2 else token
            try:
                case.validate_response(case.call(server, session, headers), checks=CHECKS)
            except FailureGroup as group:
                failures[route] = f"{group.exceptions[0]}"[:600], case.path_parameters, case.query, case.body
            except Exception as error:
                failures[route] = repr(error), case.path_parameters, case.query, case.body
    session.close()
    assert not failures, "\n\n".join(f"{route}: {ascii(failure)[:1200]}" for route, failure in failures.items())

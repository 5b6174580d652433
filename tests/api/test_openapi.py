"""Schemathesis against the OpenAPI document: no reply is a 500, and each is as the document describes it.

The application is called in this process, with no node, so nothing that is generated is ever run, polled or sent.
FUZZ_EXAMPLES and FUZZ_SEED make a longer or a different run.
"""

import os
import socket
from functools import cache

import pytest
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

from tests.support.access import all_rows
from tickwork.api.app import create_api

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 3))
SEED = int(os.environ.get("FUZZ_SEED", 1))
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
LEFT_OUT = {
    # These reach other hosts, or read the folder that they are given.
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
def _no_network(api, monkeypatch):
    """An operation that fetches, and is not yet left out, fails the test instead of reaching anything."""
    tried = []

    def refuse(*arguments, **_):
        tried.append(arguments)
        raise OSError("this test has no network")

    for owner, name in ((socket, "getaddrinfo"), (socket.socket, "connect"), (socket.socket, "connect_ex")):
        monkeypatch.setattr(owner, name, refuse)
    yield
    assert tried == []


@cache
def application_and_cases():
    app = create_api(None)
    schema = schemathesis.openapi.from_asgi("/openapi.json", app)
    # Or most wrong requests would be wrong only in their token.
    schema.config.generation.update(with_security_parameters=False)
    operations = [result.ok() for result in schema.get_all_operations()]
    assert {each.definition.raw["operationId"] for each in operations} >= LEFT_OUT
    kept = [each for each in operations if each.definition.raw["operationId"] not in LEFT_OUT]
    return app, {each.label: [case for mode in GenerationMode for case in generate(each, mode)] for each in kept}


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
@pytest.mark.usefixtures("_no_network")
def test_generated_requests_get_the_replies_that_are_described(api, rig):
    app, cases_by_route = application_and_cases()
    app.state.installation = rig.installation
    rows, failures = {row.route: row for row in all_rows()}, {}
    token = {"Authorization": api.administrator.headers["Authorization"]}
    for number, (route, cases) in enumerate(cases_by_route.items()):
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
                case.validate_response(case.call(headers=headers), checks=CHECKS)
            except FailureGroup as group:
                failures[route] = f"{group.exceptions[0]}"[:600], case.path_parameters, case.query, case.body
            except Exception as error:
                failures[route] = repr(error), case.path_parameters, case.query, case.body
    assert not failures, "\n\n".join(f"{route}: {ascii(failure)[:1200]}" for route, failure in failures.items())

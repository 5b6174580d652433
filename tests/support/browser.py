"""Chromium, driven by Playwright, on a real server on loopback."""

import asyncio
import shutil
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import pytest

from tests.support.accounts import a_session
from tests.support.pages import app_for
from tickwork.operations.addresses import remember_address
from tickwork.server.listening import address_of, listen
from tickwork.server.running import serving

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
WAIT_MS = 30_000
PHONE = {"width": 390, "height": 800}
# Every rule runs. Only what failed is described and sent back, as the whole report is costly.
_VIOLATIONS = """axe.run({resultTypes: ["violations"], selectors: false})
    .then(({violations}) => violations.map(({id, nodes}) => [id, nodes.slice(0, 3).map(({html}) => html)]))"""


class Chromium:
    """Playwright leaves its loop marked as running in this thread, which would break `asyncio.run` in other tests."""

    def __init__(self):
        program = shutil.which("chromium") or pytest.skip("needs chromium on PATH (Debian: chromium)")
        from playwright.sync_api import expect, sync_playwright

        expect.set_options(timeout=WAIT_MS)
        self._playwright = sync_playwright().start()
        self._loop = asyncio.get_running_loop()
        try:
            self._browser = self._playwright.chromium.launch(executable_path=program, args=FLAGS)
        finally:
            asyncio._set_running_loop(None)

    @contextmanager
    def in_use(self):
        asyncio._set_running_loop(self._loop)
        try:
            yield self._browser
        finally:
            asyncio._set_running_loop(None)

    def close(self):
        with self.in_use() as browser:
            browser.close()
            self._playwright.stop()


class Site:
    """`page = site.open("/runs", "operator")`. A script error or a request to another host fails the test."""

    def __init__(self, rig, chromium):
        self.rig = rig
        self.problems = []
        self._sessions = {}
        with ExitStack() as stack:
            listener = stack.enter_context(listen("127.0.0.1", 0))
            self.address = address_of(listener)
            self.allowed_hosts = {urlsplit(self.address).netloc}
            remember_address(rig.installation, self.address)
            stack.enter_context(serving(app_for(rig), listener))
            self._browser = stack.enter_context(chromium.in_use())
            self._stack = stack.pop_all()

    def open(self, path, role="administrator", **options):
        """`role` None is signed out. Options are Playwright's: `locale`, `timezone_id`, `color_scheme`, `viewport`."""
        options = {"locale": "en-GB", "timezone_id": "UTC", "viewport": {"width": 1280, "height": 860}, **options}
        context = self._browser.new_context(base_url=self.address, **options)
        self._stack.callback(context.close)
        context.set_default_timeout(WAIT_MS)
        # Not `route`, which turns the cache off and holds every request until the test next calls Playwright.
        context.on("request", self._check_host)
        context.on("console", self._note)
        context.on("weberror", lambda error: self.problems.append(str(error.error)))
        if role:
            cookies = {"tickwork_session": self._session(role), "tickwork_zone": options["timezone_id"]}
            context.add_cookies(
                [{"name": name, "value": value, "url": self.address} for name, value in cookies.items()]
            )
        page = context.new_page()
        page.goto(path)
        return page

    def close(self):
        self._stack.close()
        assert not self.problems, self.problems

    def _session(self, role):
        if role not in self._sessions:
            highest = role == "administrator"
            email = f"{role}@example.com"
            self._sessions[role] = a_session(
                self.rig.caller, email, "admin" if highest else role, administrator=highest
            )
        return self._sessions[role]

    def _check_host(self, request):
        if urlsplit(request.url).netloc not in self.allowed_hosts:
            self.problems.append(f"a request to {request.url}")

    def _note(self, message):
        # Chromium also logs the status of a refused form.
        refused_form = any(f"status of {status}" in message.text for status in (401, 409, 412, 422))
        if message.type == "error" and not refused_form:
            self.problems.append(f"{message.text} at {message.location['url']}")


def assert_accessible(page):
    """By axe, and nothing sticks out sideways."""
    from axe_playwright_python.base import AXE_SCRIPT

    # After a click, the next page may not have its styles yet.
    page.wait_for_load_state()
    assert page.evaluate(f"() => {{ {AXE_SCRIPT}\n; return {_VIOLATIONS} }}") == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

"""One request for a page: who asks, in which language and zone, with what form; and the ways to answer it."""

import hashlib
import secrets
from contextlib import suppress
from contextvars import ContextVar
from datetime import datetime
from functools import cached_property
from typing import Any
from urllib.parse import quote, unquote, urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from tickwork.api.problems import status_of
from tickwork.model.errors import NotFoundError, UnauthenticatedError
from tickwork.model.roles import Role
from tickwork.model.values import storable
from tickwork.operations.accounts import SESSION_SECONDS, UserView, session_caller, session_user
from tickwork.operations.caller import Caller
from tickwork.operations.installation import Installation
from tickwork.schedules.errors import ScheduleError
from tickwork.schedules.zones import from_millis, machine_zone_name, zone
from tickwork.store.workspaces import DEFAULT_WORKSPACE
from tickwork.web.forms import Form, Refusal
from tickwork.web.language import LANGUAGES, browser_language
from tickwork.web.messages import error_text

MAX_FLASH_CHARACTERS = 300

current_visit: ContextVar["Visit"] = ContextVar("visit")


class Visit:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.installation: Installation = request.app.state.installation
        # A missing static file has had "/static" added to `root_path`.
        root = request.scope.get("app_root_path", request.scope.get("root_path", ""))
        self.root = quote(root)
        self.path = storable(request.scope["path"].removeprefix(root))
        self.session = self.cookie("session")
        self.user: UserView | None = None
        self.form = Form()
        self.refusal: Refusal | None = None
        self.keeps_typed = False
        """Set by the form macro while it draws the form that was sent."""
        self._caller: Caller | None = None
        self._visitor = self.cookie("visitor") or secrets.token_urlsafe(24)

    def identify(self) -> None:
        """Reads the database."""
        with suppress(UnauthenticatedError, NotFoundError):
            if self.session:
                self.user = session_user(self.installation, self.session)
                self._caller = session_caller(self.installation, self.session, self._wanted_workspace)

    @property
    def caller(self) -> Caller:
        if self.user is None:
            raise UnauthenticatedError("the session has ended: sign in again")
        # Asking again raises the reason why there is none.
        return self._caller or session_caller(self.installation, self.session, self._wanted_workspace)

    @property
    def workspace(self) -> str | None:
        return self._caller.workspace.name if self._caller else None

    def may(self, role: str) -> bool:
        """For leaving out buttons. It is the operation that decides."""
        return self._caller is not None and self._caller.role.includes(Role(role))

    def require(self, role: str) -> None:
        """For a page that is only a form for something that takes this role."""
        self.caller.require(Role(role))

    @cached_property
    def language(self) -> str:
        chosen = self.user.language if self.user else self.query("lang")
        if chosen is not None and chosen in LANGUAGES:
            return chosen
        return browser_language(self.request.headers.get("accept-language", "")) or self.installation.settings.language

    @cached_property
    def zone(self) -> str:
        """The person's setting, else their browser's, else the machine's."""
        if name := (self.user and self.user.timezone) or self.cookie("zone")[:100]:
            with suppress(ScheduleError):
                return zone(name).key
        return machine_zone_name()

    @cached_property
    def now(self) -> datetime:
        with self.installation.database.read() as tx:
            return from_millis(tx.now, self.zone)

    @property
    def client_address(self) -> str:
        return self.request.client.host if self.request.client else ""

    @property
    def csrf_token(self) -> str:
        """Made from a cookie that no other site can read."""
        secret = self.session if self.user else self._visitor
        return hashlib.sha256(f"form:{secret}".encode(errors="replace")).hexdigest()

    @property
    def is_background(self) -> bool:
        """Whether a script asks, rather than a person."""
        return "x-tickwork-background" in self.request.headers

    @property
    def flash(self) -> str:
        return "" if self.is_background else self.cookie("flash")

    @property
    def here(self) -> str:
        """This page's address, with its query."""
        return self.url_with()

    def query(self, name: str) -> str:
        return storable(self.request.query_params.get(name, "")).strip()

    def cookie(self, name: str) -> str:
        return storable(unquote(self.request.cookies.get(f"tickwork_{name}", "")))

    def url(self, path: str, /, **query: object) -> str:
        """Under the sub-path. The workspace is in the address, so two tabs never act in each other's."""
        query = {"workspace": self.workspace_in_address, **query}
        given = urlencode({name: value for name, value in query.items() if value not in (None, "")}, doseq=True)
        return self.root + quote(path, safe="/@") + (f"?{given}" if given else "")

    def url_with(self, **changes: object) -> str:
        """This page's address with other values in its query. None takes one out."""
        query = self.request.query_params
        return self.url(self.path, **{name: query.getlist(name) for name in query} | changes)

    @property
    def workspace_in_address(self) -> str | None:
        return None if self.workspace == self._home_workspace else self.workspace

    def typed(self, name: str, otherwise: object) -> str:
        """What a field shows."""
        if self.keeps_typed and name in self.form:
            return self.form.exact(name)
        return "" if otherwise is None else str(otherwise)

    def new_id(self) -> str:
        # Random, since a fragment from another request may be put into the page.
        return f"f{secrets.token_hex(5)}"

    def refuse(self, error: Exception, field: str | None = None) -> None:
        """The next `render` shows this at `field`, by default the error's own, and keeps what was typed."""
        field = field or getattr(error, "field", None)
        self.refusal = Refusal(error_text(error), field, status_of(error), getattr(error, "line", None))

    def render(self, template: str, /, **context: Any) -> Response:
        from tickwork.web.templating import environment

        html = environment().get_template(template).render(context)
        status = self.refusal.status if self.refusal else 200
        response = HTMLResponse(html.encode(errors="replace"), status, {"Cache-Control": "no-store"})
        if self.flash:
            self.set_cookie(response, "flash", "")
        if self.user is None:
            self.set_cookie(response, "visitor", self._visitor)
        return response

    def redirect(self, path: str, message: str = "", /, **query: object) -> Response:
        """The page there shows the message once."""
        return self._see_other(self.url(path, **query), message)

    def go_back(self, default_path: str, message: str = "") -> Response:
        """To the page that the form or the query names as `back`, if it is one of ours."""
        back = self.form.text("back") or self.query("back")
        ours = (
            back.startswith(f"{self.root}/") and not back.startswith("//") and back.isprintable() and "\\" not in back
        )
        return self._see_other(back if ours else self.url(default_path), message)

    def leave_for(self, address: str) -> Response:
        """Another site, after a form: the security policy lets no form be redirected there."""
        response = self.render("leaving.html", address=address)
        response.headers["Refresh"] = f"0; url={address}"
        return response

    def set_cookie(self, response: Response, name: str, value: str, seconds: int = SESSION_SECONDS) -> None:
        """An empty value removes it."""
        secure = self.request.scope["scheme"] == "https" or (self.installation.settings.url or "").startswith("https:")
        lifetime, path = seconds if value else 0, self.root or "/"
        response.set_cookie(
            f"tickwork_{name}", quote(value, safe=""), lifetime, path=path, secure=secure, httponly=True, samesite="lax"
        )

    def _see_other(self, address: str, message: str) -> Response:
        response = RedirectResponse(address, 303)
        if message:
            self.set_cookie(response, "flash", message[:MAX_FLASH_CHARACTERS], 60)
        return response

    @property
    def _wanted_workspace(self) -> str | None:
        return self.query("workspace") or self._home_workspace

    @cached_property
    def _home_workspace(self) -> str | None:
        """What an address without a workspace means. Links in mail leave out the default one."""
        names = [each.workspace for each in self.user.workspaces] if self.user else []
        return DEFAULT_WORKSPACE if DEFAULT_WORKSPACE in names else next(iter(names), None)

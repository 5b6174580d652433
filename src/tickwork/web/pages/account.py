"""Signing in and out, one-time links, and a person's own settings."""

from fastapi import Response

from tickwork.operations import accounts
from tickwork.web.forms import REFUSALS, FormError
from tickwork.web.language import _, current_language
from tickwork.web.routing import Anyone, SignedIn, new_router
from tickwork.web.visit import Visit

THEME_SECONDS = 365 * 86_400

router = new_router()


@router.get("/sign-in")
def sign_in_page(visit: Anyone) -> Response:
    return visit.go_back("/") if visit.user and not visit.refusal else visit.render("account/sign_in.html")


@router.post("/sign-in")
def sign_in(visit: Anyone) -> Response:
    form = visit.form
    try:
        session = accounts.sign_in(visit.installation, form.text("email"), form.exact("password"), visit.client_address)
    except REFUSALS as error:
        visit.refuse(error)
        return sign_in_page(visit)
    return _enter(visit, session, visit.go_back("/"))


@router.post("/sign-out")
def sign_out(visit: SignedIn) -> Response:
    return _enter(visit, "", visit.redirect("/sign-in", _("You have signed out."), workspace=None))


@router.get("/welcome/{token}")
def welcome_page(visit: Anyone, token: str) -> Response:
    link = accounts.look_up_link(visit.installation, token)
    if link.language and not visit.query("lang"):
        visit.language = link.language
        current_language.set(link.language)
    return visit.render("account/welcome.html", link=link, least=accounts.MIN_PASSWORD_CHARACTERS)


@router.post("/welcome/{token}")
def welcome(visit: Anyone, token: str) -> Response:
    link, form = accounts.look_up_link(visit.installation, token), visit.form
    try:
        session = accounts.redeem_link(
            visit.installation,
            token,
            form.exact("password") if link.has_account else _new_password(visit, "password"),
            visit.client_address,
            email=form.text("email"),
            language=visit.query("lang") or None,
        )
    except REFUSALS as error:
        visit.refuse(error)
        return welcome_page(visit, token)
    return _enter(visit, session, visit.redirect("/", workspace=link.workspace))


@router.get("/settings")
def settings_page(visit: SignedIn) -> Response:
    return visit.render("account/settings.html", least=accounts.MIN_PASSWORD_CHARACTERS)


@router.post("/settings")
def save_settings(visit: SignedIn) -> Response:
    form = visit.form
    try:
        visit.user = accounts.save_user_settings(
            visit.installation, visit.session, language=form.text("language"), timezone=form.text("timezone")
        )
    except REFUSALS as error:
        visit.refuse(error)
        return settings_page(visit)
    del visit.language
    current_language.set(visit.language)
    response = visit.redirect("/settings", _("Saved."))
    visit.set_cookie(response, "theme", form.text("theme")[:10], THEME_SECONDS)
    return response


@router.post("/settings/password")
def change_password(visit: SignedIn) -> Response:
    try:
        current, new = visit.form.exact("current_password"), _new_password(visit, "new_password")
        accounts.change_password(visit.installation, visit.session, current, new, visit.client_address)
    except REFUSALS as error:
        visit.refuse(error)
        return settings_page(visit)
    return visit.redirect("/settings", _("Your password is changed, and your other devices are signed out."))


def _new_password(visit: Visit, field: str) -> str:
    if visit.form.exact(field) != visit.form.exact("again"):
        raise FormError(_("The two passwords differ."), "again")
    return visit.form.exact(field)


def _enter(visit: Visit, session: str, response: Response) -> Response:
    if visit.user:
        accounts.sign_out(visit.installation, visit.session)
    visit.set_cookie(response, "session", session)
    return response

"""Who belongs to the workspace, and the tokens of programs. A new link or token is shown once, in the answer."""

from fastapi import Response

from tickwork.model.roles import Role
from tickwork.operations import accounts
from tickwork.operations.accounts import NewLink, NewToken
from tickwork.web.forms import REFUSALS, Form, FormError
from tickwork.web.language import _
from tickwork.web.pages.slicing import page_of
from tickwork.web.routing import SignedIn, new_router
from tickwork.web.visit import Visit

ADMINISTRATOR = "administrator"

router = new_router()


@router.get("/members")
def members_page(visit: SignedIn) -> Response:
    return _members(visit)


@router.post("/members")
def invite(visit: SignedIn) -> Response:
    form = visit.form
    try:
        role, administrator = _role(form)
        language = form.text("language") or None
        link = accounts.invite(visit.caller, form.text("email"), role, language=language, administrator=administrator)
    except REFUSALS as error:
        visit.refuse(error)
        return _members(visit)
    visit.form = Form()
    return _members(visit, link)


@router.post("/members/role")
def change_role(visit: SignedIn) -> Response:
    try:
        role, administrator = _role(visit.form)
        decides = administrator or visit.caller.is_administrator
        email = visit.form.text("email")
        accounts.change_member(visit.caller, email, role, administrator=administrator if decides else None)
    except REFUSALS as error:
        visit.refuse(error)
        return _members(visit)
    return visit.redirect("/members", _("Saved."))


@router.post("/members/reset")
def reset_password(visit: SignedIn) -> Response:
    return _members(visit, accounts.reset_link(visit.caller, visit.form.text("email")))


@router.post("/members/remove")
def remove_member(visit: SignedIn) -> Response:
    try:
        accounts.remove_member(visit.caller, email := visit.form.text("email"))
    except REFUSALS as error:
        visit.refuse(error)
        return _members(visit)
    return visit.redirect("/members", _("“%(name)s” is removed.", name=email))


@router.get("/tokens")
def tokens_page(visit: SignedIn) -> Response:
    return _tokens(visit)


@router.post("/tokens")
def create_token(visit: SignedIn) -> Response:
    form = visit.form
    try:
        role, administrator = _role(form)
        token = accounts.create_token(
            visit.caller,
            form.text("name"),
            role,
            administrator=administrator,
            expires_in=form.text("expires_in") or None,
        )
    except REFUSALS as error:
        visit.refuse(error)
        return _tokens(visit)
    visit.form = Form()
    return _tokens(visit, token)


@router.post("/tokens/{token_id}/revoke")
def revoke_token(visit: SignedIn, token_id: int) -> Response:
    token = accounts.revoke_token(visit.caller, token_id)
    return visit.redirect("/tokens", _("“%(name)s” is revoked.", name=token.name))


def _members(visit: Visit, link: NewLink | None = None) -> Response:
    return visit.render("access/members.html", page=page_of(visit, accounts.list_members(visit.caller)), link=link)


def _tokens(visit: Visit, new: NewToken | None = None) -> Response:
    return visit.render("access/tokens.html", page=page_of(visit, accounts.list_tokens(visit.caller)), new=new)


def _role(form: Form) -> tuple[Role, bool]:
    """And whether it is that of an administrator of the installation."""
    if (name := form.text("role")) == ADMINISTRATOR:
        return Role.ADMIN, True
    if name not in list(Role):
        raise FormError(_("Choose a role."), "role")
    return Role(name), False

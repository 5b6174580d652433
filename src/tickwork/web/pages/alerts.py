"""The alerts that were raised, and whether they reached anybody."""

from typing import cast

from fastapi import Response

from tickwork.operations import alerts
from tickwork.operations.views import Language
from tickwork.web.forms import REFUSALS, FormError
from tickwork.web.language import _
from tickwork.web.messages import said
from tickwork.web.routing import SignedIn, new_router

router = new_router()


@router.get("/alerts")
def alerts_page(visit: SignedIn) -> Response:
    cursor, workflow = visit.query("cursor") or None, visit.query("workflow") or None
    page = alerts.list_alerts(visit.caller, cursor, workflow=workflow, language=cast(Language, visit.language))
    return visit.render("alerts.html", page=page, has_mail=visit.installation.settings.smtp_url is not None)


@router.post("/alerts/test")
def send_test_mail(visit: SignedIn) -> Response:
    try:
        [delivery] = alerts.send_test_message(visit.caller, visit.form.text("address"))
        if delivery.error:
            raise FormError(_("The mail could not be sent: %(detail)s", detail=said(delivery.error)))
    except REFUSALS as error:
        visit.refuse(error)
        return alerts_page(visit)
    return visit.redirect("/alerts", _("A test mail was sent to %(address)s.", address=delivery.recipient))

"""`pytest`, in this folder. No server runs, and a week takes a moment."""

from datetime import UTC, datetime, time
from unittest.mock import patch

from digests import Choice, app, choose_digest, pause_digest

from tickwork.testing import Sandbox


def test_each_customer_gets_digests_on_their_own_days():
    with Sandbox(app, now=datetime(2027, 3, 1, tzinfo=UTC)) as sandbox, patch("digests.send_mail") as send_mail:
        choose_digest(7, Choice(at=time(7, 30), days="MON, THU", timezone="Europe/Paris"))
        choose_digest(8, Choice(at=time(6), days="SAT", timezone="Asia/Tokyo"))
        choose_digest(9, Choice(at=time(9), timezone="UTC"))
        pause_digest(9)
        sandbox.advance("7d")
    assert [call.args[:2] for call in send_mail.call_args_list] == [
        (7, "Your digest for Monday 01 March"),
        (7, "Your digest for Thursday 04 March"),
        (8, "Your digest for Saturday 06 March"),
    ]

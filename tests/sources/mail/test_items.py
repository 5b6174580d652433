from base64 import b64encode
from email.message import EmailMessage

import pytest

from tests.support.dovecot import make_mail
from tickwork.model.files import describe_file
from tickwork.sources.mail.items import MAX_MAIL_BYTES, Delivery, MailSource, mail_item
from tickwork.sources.mail.query_syntax import parse_query


def item_of(raw, query="", size=0):
    return mail_item(parse_query(query), Delivery("key", "id", 1_800_000_000_000, size), raw)


def test_fields_and_files():
    item = item_of(make_mail("請求書", "a\nb", sender='"山田, 太郎" <y@example.jp>', files={"請求書.pdf": b"%PDF\0"}))
    described = describe_file("請求書.pdf", "application/pdf", b"%PDF\0")
    assert set(item.fields) == set(MailSource.field_names)
    assert item.fields["from"] == '"山田, 太郎" <y@example.jp>'
    assert [item.fields[name] for name in ("subject", "to", "cc", "body")] == [
        "請求書",
        "office@example.com",
        "",
        "a\nb",
    ]
    assert item.fields["attachments"] == [described]
    assert item.files == {described["file"]: b"%PDF\0"}


@pytest.mark.parametrize(
    ("charset", "encoded", "text"),
    [
        ("ISO-2022-JP", b"\x1b$B\x2d\x21\x7c\x62\x1b(B", "①髙"),
        ("gb2312", "朱镕基".encode("gbk"), "朱镕基"),
        ("Shift_JIS", "㈱髙".encode("cp932"), "㈱髙"),
    ],
)
def test_charsets_are_read_as_mail_programs_write_them(charset, encoded, text):
    head = f"Subject: =?{charset}?B?{b64encode(encoded).decode()}?=\r\nContent-Type: text/plain; charset={charset}"
    fields = item_of(head.encode() + b"\r\n\r\n" + encoded).fields
    assert (fields["subject"], fields["body"]) == (text, text)


def test_the_body_of_an_html_only_mail_is_its_text():
    html = (
        "<head><title>T</title><style>p{}</style></head><![odd]><p>Dear\n  <b>Bob</b> &amp; co,</p><div>a<br>b</div>"
        "<table><tr><td>Total</td> <td>5&nbsp;kg</td></tr></table><script>x()</script>"
    )
    fields = item_of(b"Content-Type: text/html\r\n\r\n" + html.encode()).fields
    assert (fields["body"], fields["html"]) == ("Dear Bob & co,\na\nb\nTotal\t5 kg", html)


def test_a_logo_in_the_html_does_not_count_as_having_an_attachment():
    raw = (
        b"Content-Type: multipart/related; boundary=x\r\n\r\n--x\r\nContent-Type: text/html\r\n\r\n"
        b"<img src='cid:l'>\r\n--x\r\nContent-Type: image/png\r\nContent-ID: <l>\r\n\r\nPNG\r\n--x--\r\n"
    )
    assert item_of(raw, "has:attachment") is None
    assert item_of(raw).fields["attachments"][0]["name"] == "attachment-1.png"


@pytest.mark.parametrize("sender", ["root (Cron Daemon)", "MAILER-DAEMON <>", "Doe, John <j@example.com>"])
def test_senders_that_real_servers_write_are_kept_as_written(sender):
    item = item_of(f"From: {sender}\r\nTo: undisclosed-recipients:;\r\n\r\nx".encode())
    assert (item.problem, item.fields["from"]) == (None, sender)


@pytest.mark.parametrize("date", ["", "Date: soon\r\n", "Date: 1 Jan 99999 00:00:00 +0000\r\n"])
def test_a_mail_without_a_usable_date_has_its_arrival_time(date):
    assert item_of(f"{date}Subject: x\r\n\r\nx".encode()).fields["date"] == "2027-01-15T08:00:00+00:00"


@pytest.mark.parametrize(
    ("rest", "size", "reason"),
    [
        (b"From: <<<@\r\n\r\nx", 0, "From address cannot be parsed"),
        (b"Content-Type: application/pdf\r\nContent-Transfer-Encoding: base64\r\n\r\n!!!a", 0, "Base64"),
        (b"\r\n", MAX_MAIL_BYTES + 1, "size limit of 50 MiB"),
    ],
)
def test_an_unreadable_mail_is_a_problem_unless_its_headers_rule_it_out(rest, size, reason):
    raw = b"Subject: Hello\r\n" + rest
    assert reason in item_of(raw, "subject:hello", size).problem
    assert item_of(raw, "subject:bye", size) is None


def test_a_long_body_is_searched_whole_and_stored_with_a_marked_cut():
    body = item_of(b"\r\n\0" + b"a" * 400_000 + b"needle" + b"b" * 400_000, "needle").fields["body"]
    assert len(body) < 500_100 and "characters omitted" in body and "\0" not in body


def test_an_inline_text_file_is_an_attachment_and_a_vague_type_follows_the_name():
    mail = EmailMessage()
    mail.set_content("See these.")
    mail.add_attachment("明細".encode("cp932"), "text", "plain", filename="明細.txt", disposition="inline")
    mail.add_attachment(b"%PDF", "application", "octet-stream", filename="a.Pdf")
    mail.add_attachment(b"PNG", "image", "png", filename="b.pdf")
    item = item_of(mail.as_bytes(), "filename:明細")
    assert [(each["name"], each["type"], item.files[each["file"]]) for each in item.fields["attachments"]] == [
        ("a.Pdf", "application/pdf", b"%PDF"),
        ("b.pdf", "image/png", b"PNG"),
        ("明細.txt", "text/plain", "明細".encode("cp932")),
    ]

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.dovecot import make_mail
from tickwork.model.errors import InvalidInputError
from tickwork.sources.mail.message import read_headers, read_mail
from tickwork.sources.mail.query import matches
from tickwork.sources.mail.query_syntax import parse_query

RAW = make_mail(
    "Re: Hello! ㈱山田 請求書 10～12月",
    "Please pay\nby Friday 10:30, see https://example.com/pay",
    sender='"boss@corp.example" <jimbob@example.com>',
    files={"Invoice-7.pdf": b"%PDF"},
)


@pytest.mark.parametrize(
    "query",
    [
        "",
        "Subject: Hello",
        "SUBJECT:hELLO",
        "subject : hello",
        "Ｓｕｂｊｅｃｔ：　ＨＥＬＬＯ　ｆｒｉｄａｙ",
        "subject:“re: hello”",
        "subject:＂Re: Hello＂",
        "subject:「請求書」",
        "subject:㈱山田",
        "subject:（株）山田",
        "subject:10\u301c12月",
        '"pay by friday"',
        "10:30 https://example.com/pay",
        "from:jimbob@example.com to:office -cc:x",
        "from:@example.com",
        "has:attachment filename:pdf",
        "Has: Attachment invoice-7",
        "subject:bye OR subject:hello",
        "subject:(bye or hello) AND friday",
        "-(subject:bye OR monday) －tuesday",
    ],
)
def test_matches(query):
    assert matches(parse_query(query), read_mail(RAW)) is True
    assert matches(parse_query(query), read_headers(RAW)) is not False


@pytest.mark.parametrize(
    "query",
    [
        "subject:friday",
        "-subject:hello",
        "-has:attachment",
        "filename:xlsx",
        '"friday pay"',
        "from:bob@example.com",
        "from:boss@corp.example",
        "from:@ample.com",
        "monday hello OR friday",
        "subject:(hello friday)",
    ],
)
def test_does_not_match(query):
    assert matches(parse_query(query), read_mail(RAW)) is False


@pytest.mark.parametrize(
    ("query", "answer"),
    [("friday", None), ("-friday", None), ("friday subject:bye", False), ("friday OR subject:hello", True)],
)
def test_headers_alone_decide_what_they_can(query, answer):
    assert matches(parse_query(query), read_headers(RAW)) is answer


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("is:unread", '"is:" is not supported'),
        ("-Label： work", '"Label:" is not supported'),
        ("newer_than:2d", '"newer_than:" is not supported'),
        ("件名：請求書", '"件名:" is not supported'),
        ("has:drive", "only has:attachment"),
        ("from:me", "write the address"),
        ("from:*@example.com", "not supported"),
        ("{a b}", "not supported"),
        ("a AROUND 5 b", "not supported"),
        ("subject:", "needs a value"),
        ("subject: from:a", "needs a value"),
        ("subject:-a", 'put "-" before'),
        ('"open', "not closed"),
        ('""', "empty"),
        ("(a", "not closed"),
        ("a)", 'has no "\\("'),
        ("a OR", "each side"),
        ("a - b", "directly before"),
        ("(" * 100, "nested"),
        ("a " * 2000, "longer than"),
    ],
)
def test_what_cannot_be_honoured_is_refused(query, reason):
    with pytest.raises(InvalidInputError, match=reason):
        parse_query(query)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from([*'()"-:： \n「」|a', "OR", "AND", "subject:", "has:", "hello"])).map("".join))
def test_any_query_is_refused_or_agrees_with_its_reading_of_the_headers(text):
    try:
        query = parse_query(text)
    except InvalidInputError:
        return
    assert matches(query, read_headers(RAW)) in (None, matches(query, read_mail(RAW)))

import pytest

from tests.support.smtp import SmtpServer
from tests.support.step_context import PlainContext, PlainHost, run_step
from tickwork.model.errors import StepError
from tickwork.model.settings import Settings
from tickwork.steps.email import EmailStep


@pytest.fixture
def smtp():
    with SmtpServer() as server:
        yield server


@pytest.fixture
def context(smtp):
    return PlainContext(host=PlainHost(settings=Settings(smtp_url=smtp.url)))


def send(context, **email):
    return run_step(EmailStep(email={"to": "ana@example.com", "subject": "Hello", **email}), context)


def test_a_mail_with_copies_and_attachments_arrives_as_written(smtp, context):
    files = [
        context.add_file("請求書 3月.pdf", b"%PDF\0\xff", "application/pdf"),
        context.add_file("a.eml", b"x", "message/rfc822"),
    ]
    subject = "【請求】" + "とても長い件名 " * 10 + "①髙"
    context.variables |= {"files": files, "subject": subject, "team": ["Bo <bo@example.com>", "cy@example.com"]}
    result = send(context, cc="{{ team }}", subject="{{ subject }}", body="こんにちは\n.\nend", attachments="files")
    (mail,) = smtp.mails
    assert result["sent"] == mail.recipients == ["ana@example.com", "bo@example.com", "cy@example.com"]
    assert (mail.subject, mail.body) == (subject, "こんにちは\n.\nend\n")
    assert mail.message["Cc"] == "bo@example.com, cy@example.com"
    attached = [(part.get_filename(), part.get_content()) for part in mail.message.iter_attachments()]
    assert attached == [("請求書 3月.pdf", b"%PDF\0\xff"), ("a.eml", b"x")]


@pytest.mark.parametrize(
    "text", ["a\r\nBcc: eve@example.com", "=?utf-8?q?a=0D=0ABcc:_eve@example.com?=", "a\u2028Bcc: b"]
)
def test_data_never_becomes_a_header(smtp, context, text):
    context.variables |= {"text": text, "file": context.add_file(text, b"x", "text/plain\r\nBcc: eve@example.com")}
    send(context, subject="{{ text }}", attachments="file")
    (mail,) = smtp.mails
    assert [part["Bcc"] for part in mail.message.walk()] == [None] * 3
    assert mail.subject == " ".join(text.split())
    with pytest.raises(StepError, match="is not a mail address"):
        send(context, to="ana@example.com{{ text }}")


def test_one_refused_recipient_fails_the_step_before_anyone_is_mailed(smtp, context):
    smtp.refusals["bo@example.com"] = "550 no such user"
    with pytest.raises(StepError, match=r"refused bo@example\.com, so nobody was mailed: 550 no such user"):
        send(context, to="ana@example.com, bo@example.com")
    assert smtp.mails == []


def test_too_many_recipients_are_refused(context):
    with pytest.raises(StepError, match="at most 100"):
        send(context, to=[f"p{n}@example.com" for n in range(101)])


def test_a_mistyped_address_is_refused_when_the_workflow_is_read():
    with pytest.raises(ValueError, match="is not a mail address"):
        EmailStep(email={"to": "ana", "subject": "Hello"})


def test_with_mail_off_the_step_names_the_setting():
    with pytest.raises(StepError, match="TICKWORK_SMTP_URL"):
        send(PlainContext())


@pytest.mark.one_database
def test_a_worker_sends_through_its_installations_server(rig, smtp):
    rig.configure(smtp_url=smtp.url)
    rig.apply("id: job\nsteps: [{email: {to: ana@example.com, subject: 'Run {{ run.id }}'}}]")
    run_id = rig.start("job")
    rig.node().settle()
    assert [mail.subject for mail in smtp.mails] == [f"Run {run_id}"]

import pytest

from tests.support.holding import Holder
from tests.support.smtp import SmtpServer
from tickwork.engine.alerts.lookout import Lookout
from tickwork.engine.alerts.senders import ChatSender, MailSender
from tickwork.operations.alerts import list_alerts
from tickwork.operations.paging import walk


class Desk:
    """A rig with a mail server, whose alert services are stepped by hand."""

    def __init__(self, rig, smtp):
        self.rig = rig
        self.smtp = smtp
        self.holder = Holder(rig)
        rig.configure(smtp_url=smtp.url, url="https://tickwork.example.com")

    def look(self, *nodes):
        for node in nodes:
            self.rig.service(node, Lookout).step()

    def send(self, *nodes):
        for node in nodes:
            for kind in (MailSender, ChatSender):
                while self.rig.service(node, kind).step() == 0:
                    pass

    def wait(self, seconds, *nodes, step=None, attempts=False):
        """Time passes, in one leap or in steps, and the nodes do what falls due."""
        for _ in range(round(seconds / (step or seconds))):
            self.rig.run_for(step or seconds, *nodes, step=step or seconds, attempts=attempts)
            self.look(*nodes)
        self.send(*nodes)

    def run(self, node, workflow="job", **variables):
        run_id = self.rig.start(workflow, variables)
        node.settle()
        return run_id

    def alerts(self):
        return list(walk(lambda cursor, limit: list_alerts(self.rig.caller, cursor, limit)))[::-1]

    def kinds(self):
        return [alert.kind for alert in self.alerts()]

    def subjects(self, address="ana@example.com"):
        return [mail.subject.removeprefix("[Tickwork] ") for mail in self.smtp.to(address)]


@pytest.fixture
def desk(rig):
    with SmtpServer() as smtp:
        yield Desk(rig, smtp)

"""Half a day at a small trading company, played through the real engine under a manual clock."""

import asyncio
import random
from datetime import datetime

from tests.support.accounts import a_member
from tests.support.rig import Rig
from tickwork.model.roles import Role
from tickwork.operations.accounts import create_token, invite
from tickwork.operations.calendars_editing import CalendarEdit, edit_calendar
from tickwork.operations.connections import save_connection
from tickwork.operations.editing import create_workflow
from tickwork.schedules.zones import to_millis
from tickwork.steps.handlers import Handler, HandlerSet

ZONE = "Asia/Tokyo"
BEGINS_AT = datetime.fromisoformat("2027-03-02T01:55:00+09:00")
MINUTES = 12 * 60 + 29
# An id, the titles in English and Japanese, and a schedule.
WORK = (
    ("sync-orders", "Sync shop orders", "ネットショップ受注の取り込み", "*/3 6-23 * * *"),
    ("stock-levels", "Update stock levels", "在庫数の更新", "*/4 8-19 * * *"),
    ("delivery-slips", "Print delivery slips", "納品書の作成", "*/5 9-11,13-17 * * *"),
    ("exchange-rates", "Fetch exchange rates", "為替レートの取得", "*/10 * * * *"),
    ("support-digest", "Support mail digest", "問い合わせメールのまとめ", "*/6 10-11,15-16 * * *"),
    ("bank-statement", "Import bank statement", "入金明細の取り込み", "0 9,12,14,17 * * *"),
    ("backup", "Back up the shared drive", "共有ドライブのバックアップ", "*/5 1-3,22-23 * * *"),
    ("daily-sales", "Daily sales report", "日次売上レポート", "30 14,18 * * *"),
    ("monthly-invoices", "Send monthly invoices", "月次請求書の送付", "0 10 25 * *"),
)


class Demo:
    """Its work calls nothing outside."""

    def __init__(self, rig: Rig, japanese: bool = False) -> None:
        self.rig, self._japanese = rig, japanese
        self._chance = random.Random(3)
        # The clock moves a minute at a time, which a node must not take for an outage.
        rig.configure(lease=600)
        rig.clock.advance((to_millis(BEGINS_AT) - rig.clock.now()) / 1000)
        self.editor = a_member(rig.caller, "office@example.com", "admin", administrator=True)
        self._set_up()
        functions = {"work": self._work, "slow": self._slow}
        handlers = {name: Handler(name, function, isolate=False) for name, function in functions.items()}
        self.node = rig.node(slots=8, labels=["tokyo"], handler_sets=[HandlerSet("demo", "default", handlers)])
        self._play()

    def _add(self, name: str, english: str, japanese: str, **definition: object) -> None:
        title = japanese if self._japanese else english
        usual = {"collaborators": ["office@example.com", "accounting@example.com"], "steps": [{"task": "work"}]}
        create_workflow(self.editor, {"id": name, "title": title, **usual, **definition})

    def _set_up(self) -> None:
        editor = self.editor
        days = {"closed": ["2027-08-12..2027-08-16", "2027-12-29..2027-12-31"], "open": ["2027-03-27"]}
        edit_calendar(editor, "head-office", CalendarEdit(base="JP", timezone=ZONE, **days))
        save_connection(editor, "billing", url="https://billing.example.com", secret="demo")
        save_connection(editor, "orders-mail", url="imaps://mail.example.com", username="orders", secret="demo")
        invite(editor, "accounting@example.com", Role.OPERATOR)
        create_token(editor, "Shop website", Role.OPERATOR, expires_in="90d")
        for name, english, japanese, cron in WORK:
            steps = [{"id": "fetch", "task": "work"}, {"id": "summary", "text": "{{ steps.fetch.result }} rows"}]
            trigger = {"id": "schedule", "cron": cron, "timezone": ZONE, "calendar": "head-office"}
            if name == "monthly-invoices":
                trigger |= {"on_holiday": "previous", "notify_delay": ["office@example.com"]}
            self._add(name, english, japanese, triggers=[trigger], steps=steps, variables={"region": "east"})
        self._add("door-sensors", "Read door sensors", "入退室センサーの読み取り", triggers=[{"every": "15m"}])
        self._add("archive", "Archive old documents", "古い書類のアーカイブ", steps=[{"task": "slow"}])

    def _play(self) -> None:
        clock = self.rig.clock
        for minute in range(1, MINUTES + 1):
            lateness = min(self._chance.lognormvariate(-3.6, 1.5), 5)
            clock.advance((to_millis(BEGINS_AT) - clock.now()) / 1000 + minute * 60 + lateness)
            self.node.settle()
        self.rig.start("archive")
        self.rig.run_for(20, self.node, step=10, attempts=False)

    async def _work(self, run) -> int:
        rows, hour = self._chance.randrange(20, 400), run.due_at.hour
        run.log(f"connecting to the {run.variables.get('region', 'main')} office")
        await asyncio.sleep(0)
        self.rig.clock.advance(rows / 300)
        if run.workflow == "bank-statement" and hour == 14:
            raise ConnectionError("the bank's server did not answer")
        if run.workflow == "sync-orders" and hour == 11 and run.due_at.minute < 12:
            raise ConnectionError("the shop is down for maintenance")
        run.log(f"fetched {rows} rows")
        return rows

    async def _slow(self, run) -> None:
        run.log("moving the documents of 2019")
        await asyncio.Event().wait()

"""A calendar's own closed and open days, from a spreadsheet."""

from datetime import date
from typing import NamedTuple

from tickwork.schedules.calendars import MAX_DAYS
from tickwork.schedules.dates import looks_like_date, parse_days
from tickwork.schedules.errors import ScheduleError, quoted
from tickwork.schedules.spreadsheet import Row, read_table
from tickwork.schedules.typed_text import plain

_COLUMNS = {
    "date": (
        *("start", "start date", "from", "日付", "年月日", "開始日", "国民の祝日・休日月日"),
        *("日期", "开始日期"),
    ),
    "end": ("end date", "to", "until", "終了日", "结束日期"),
    "status": ("state", "type", "kind", "区分", "種別", "状態", "类型", "状态"),
    "closed": ("is holiday", "is off day", "是否放假", "是否休息"),
    "open": ("is working day", "is workday", "是否上班"),
}
_OPEN = {
    *("OPEN", "WORK", "WORKING", "WORKDAY", "WORKING DAY"),
    *("営業", "営業日", "臨時営業", "出勤", "出勤日", "振替出勤", "稼働", "稼働日"),
    *("班", "上班", "补班", "補班", "调休上班", "调休补班", "工作日"),
}
_CLOSED = {
    *("", "CLOSED", "HOLIDAY", "PUBLIC HOLIDAY", "OFF", "DAY OFF"),
    *("休", "休み", "休日", "休業", "休業日", "臨時休業", "祝日", "振替休日", "休暇"),
    *("假", "休息", "休息日", "放假", "假日", "假期", "节假日", "法定节假日"),
}
_YES, _NO = {"YES", "Y", "TRUE", "はい", "是", "○"}, {"NO", "N", "FALSE", "いいえ", "否", "×"}


class OwnDays(NamedTuple):
    closed: tuple[date, ...]
    open: tuple[date, ...]


def read_csv_days(text: str) -> OwnDays:
    """Read a `date` column, and if they are there `end` and `status`. A day is closed unless its row says open."""
    is_open: dict[date, bool] = {}
    for row in read_table(text, _COLUMNS, ["date"], looks_like_date):
        try:
            opens = _is_open(row)
            for day in _days(row):
                if is_open.setdefault(day, opens) != opens:
                    raise ScheduleError(f"{day} is both closed and open")
            if len(is_open) > MAX_DAYS:
                raise ScheduleError(f"more than {MAX_DAYS} days")
        except ScheduleError as error:
            raise ScheduleError(f"line {row.line}: {error}", "file") from None
    days = sorted(is_open)
    return OwnDays(tuple(day for day in days if not is_open[day]), tuple(day for day in days if is_open[day]))


def _days(row: Row) -> list[date]:
    start, _, end = plain(row.cells["date"]).replace("..", "~").partition("~")
    if start.isdecimal() and len(start) == 5:
        raise ScheduleError(f"{start} is a spreadsheet's day number; format the column as dates and save it again")
    if "end" not in row.cells and (extra := next(filter(looks_like_date, row.others), None)):
        raise ScheduleError(f"{quoted(extra)} is a second date; head the columns date and end")
    return parse_days(f"{start}~{end or row.cells.get('end', '')}", MAX_DAYS)


def _is_open(row: Row) -> bool:
    if "status" in row.cells:
        if (word := plain(row.cells["status"])) not in _OPEN | _CLOSED:
            raise ScheduleError(f"status {quoted(row.cells['status'])} is neither closed (休) nor open (営業, 班)")
        return word in _OPEN
    for column in ("open", "closed"):
        if column in row.cells:
            if (word := plain(row.cells[column])) not in {*_YES, *_NO, "1", "0"}:
                raise ScheduleError(f"{column} {quoted(row.cells[column])} is neither yes nor no")
            return (word in {*_YES, "1"}) == (column == "open")
    words = set(map(plain, row.others))
    if words & (_YES | _NO):
        raise ScheduleError("a yes or no could mean closed or open; head its column closed or open")
    return bool(words & _OPEN)

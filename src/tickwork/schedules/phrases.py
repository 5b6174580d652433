"""The words for schedules in each language. `wording` and `preview` decide which of them to say."""

from collections.abc import Sequence

from tickwork.schedules.days import MONTH_NAMES, WEEKDAY_NAMES
from tickwork.schedules.errors import ScheduleError, quoted

LANGUAGES = ("en", "ja", "zh")

_PHRASES = {
    "comma": (", ", "、", "、"),
    "and": (" and ", "と", "和"),
    "or": (" or ", "または", "或"),
    "through": ("{0} to {1}", "{0}から{1}", "{0}至{1}"),
    "clause": ("{0}, {1}", "{0}、{1}", "{0}，{1}"),
    "aside": ("{0}; {1}", "{0}。{1}", "{0}；{1}"),
    # Times of day
    "at": ("at {0}", "{0}", "{0}"),
    "every second": ("every second", "毎秒", "每秒"),
    "every minute": ("every minute", "毎分", "每分钟"),
    "every hour": ("every hour", "1時間ごと", "每小时"),
    "every day": ("every day", "1日ごと", "每天"),
    "every": ("every {0}", "{0}ごと", "每{0}"),
    "days": ("{0} day{s}", "{0}日", "{0}天"),
    "hours": ("{0} hour{s}", "{0}時間", "{0}小时"),
    "minutes": ("{0} minute{s}", "{0}分", "{0}分钟"),
    "seconds": ("{0} second{s}", "{0}秒", "{0}秒"),
    "space": (" ", "", ""),
    "hour number": ("{0}", "{0}時台", "{0}点"),
    "minute number": ("{0}", "{0}分", "{0}分"),
    "second number": ("{0}", "{0}秒", "{0}秒"),
    "at minutes": ("every hour at minute{s} {0}", "毎時{0}", "每小时的{0}"),
    "at seconds": ("every minute at second{s} {0}", "毎分{0}", "每分钟的{0}"),
    "on minute": ("{0} at minute {1}", "{0}（毎回{1}分に実行）", "{0}（第{1}分）"),
    "on second": ("{0} at second {1}", "{0}（毎回{1}秒に実行）", "{0}（第{1}秒）"),
    "in minutes": ("{0} during minute{s} {1}", "{1}の間、{0}", "{1}内{0}"),
    "in hours": ("{0}, when the hour is {1}", "{1}の{0}", "{1}的{0}"),
    "span": ("from {0} to {1}", "{0}から{1}まで", "{0}至{1}"),
    "in spans": ("{0} {1}", "{1}{0}", "{1}{0}"),
    # Days
    "daily": ("every day {0}", "毎日{0}", "每天{0}"),
    "on days": ("{1} {0}", "{0}の{1}", "{0}{1}"),
    "on days often": ("{1}, {0}", "{0}の{1}", "{0}，{1}"),
    "date": ("the {nth}", "{0}日", "{0}日"),
    "last day": ("the last day", "末日", "最后一天"),
    "last weekday": ("the last weekday", "最後の平日", "最后一个平日（周一至周五）"),
    "nearest weekday": ("the weekday nearest the {nth}", "{0}日に最も近い平日", "离{0}日最近的平日（周一至周五）"),
    "nth": ("the {nth} {1}", "第{0}{1}", "第{0}个{1}"),
    "last": ("the last {0}", "最終{0}", "最后一个{0}"),
    "working day": ("the {nth} working day", "第{0}営業日", "第{0}个工作日"),
    "last working day": ("the last working day", "最終営業日", "最后一个工作日"),
    "working day from end": ("the {nth} last working day", "最後から{0}番目の営業日", "倒数第{0}个工作日"),
    "monthly": ("on {0} of every month", "毎月{0}", "每月{0}"),
    "yearly": ("on {0} of {1}", "毎年{1}の{0}", "每年{1}的{0}"),
    "yearly date": ("on {0} of {1}", "毎年{1}{0}", "每年{1}{0}"),
    "weekly": ("every {0}", "毎週{0}", "每{0}"),
    "each day": ("every day", "毎日", "每天"),
    "in months": ("{0} in {1}", "{1}の{0}", "{1}的{0}"),
    "also": ("{0}, and also {1}", "{0}および{1}", "{0}以及{1}"),
    "only if": ("{0}, if it is {1}", "{0}（{1}の場合のみ）", "{0}（仅限{1}）"),
    # The rest of a timing
    "once": ("once, at {0}", "{0}に1回", "{0}执行一次"),
    "start": ("from {0}", "{0}から", "自{0}起"),
    "end": ("until {0}", "{0}まで", "至{0}止"),
    "offset": ("delayed by {0}", "{0}遅らせて実行", "延后{0}执行"),
    "calendar": ("by calendar {0}", "カレンダーは{0}", "按日历{0}"),
    "skip": ("skipped on days off ({0})", "休業日（{0}）は実行しない", "休息日（{0}）不执行"),
    "previous": (
        "on a day off ({0}), the working day before",
        "休業日（{0}）の場合は前営業日",
        "遇休息日（{0}）提前至前一个工作日",
    ),
    "next": (
        "on a day off ({0}), the working day after",
        "休業日（{0}）の場合は翌営業日",
        "遇休息日（{0}）顺延至下一个工作日",
    ),
    "blackouts": ("except during {0}", "停止期間（{0}）を除く", "停用时段（{0}）除外"),
    # Marks in a preview
    "gap": (
        "moved from {0}, which the clocks skip",
        "時刻の切り替えで{0}が存在しないため移動",
        "因时钟调整，{0}不存在，已顺延",
    ),
    "repeated once": (
        "the clocks show this time twice; only the first counts",
        "この時刻は2回ありますが、1回目のみ実行します",
        "该时刻出现两次，仅在第一次执行",
    ),
    "repeated again": (
        "the second time that the clocks show this",
        "時刻の切り替えによる2回目の同時刻です",
        "时钟回拨后第二次出现该时刻",
    ),
    "moved": ("moved from {0}", "{0}から移動", "由{0}调整而来"),
    "merged": ("also stands for {0}", "{0}の分もまとめて実行", "{0}的执行合并至此"),
    "own closed day": ("closed", "独自の休業日", "自定义休息日"),
    "named day": ("{0} ({1})", "{0}（{1}）", "{0}（{1}）"),
    "holiday": ("skipped: not a working day", "休業日のためスキップ", "休息日，跳过"),
    "blackout": ("skipped: inside a blackout", "停止期間のためスキップ", "处于停用时段，跳过"),
    "times": ("{0}, {1} times in a row", "{0}（連続{1}回）", "{0}（连续{1}次）"),
    "unpublished": (
        "the holidays of {0} are not published yet, so this may change",
        "{0}年の休日は未発表のため、変わる可能性があります",
        "{0}年的节假日安排尚未公布，可能有变动",
    ),
    # Notes in a preview
    "ored": (
        "Both day fields are set, so a day that matches either one fires. To need both, set day_match to all.",
        "日と曜日の両方が指定されているため、どちらかに一致する日に実行します。"
        "両方に一致する日に限るには day_match を all にします。",
        "同时指定了日期和星期，满足任意一个即执行。如需同时满足，请将 day_match 设为 all。",
    ),
    "anded": (
        "A day field starts with *, so a day must match both day fields.",
        "日または曜日が * で始まるため、両方に一致する日にのみ実行します。",
        "日期或星期以 * 开头，因此必须同时满足两者才执行。",
    ),
    "uneven step": (
        "{0} starts again each {1}, so the gaps are not all equal. For equal gaps, use an interval (every).",
        "{0} は{1}数え直すため、等間隔になりません。等間隔にするには every を使います。",
        "{0} 在{1}重新计数，因此间隔不均匀。如需固定间隔，请使用 every。",
    ),
    "cycle minute": ("minute", "毎分", "每分钟"),
    "cycle hour": ("hour", "毎時", "每小时"),
    "cycle day": ("day", "毎日", "每天"),
    "cycle week": ("week", "毎週", "每周"),
    "cycle month": ("month", "毎月", "每月"),
    "cycle year": ("year", "毎年", "每年"),
    "short months": (
        "Months without a {nth} are skipped. For the last day of every month, write L.",
        "{0}日がない月は実行しません。毎月末日にするには L と書きます。",
        "没有{0}日的月份不执行。如需每月最后一天，请写 L。",
    ),
    "star minute": (
        "The minute is *, so it fires in every minute of those hours. For once an hour, write 0.",
        "分が * のため、その時間帯は毎分実行します。1時間に1回にするには 0 と書きます。",
        "分钟为 *，因此在这些小时内每分钟都执行。如需每小时一次，请写 0。",
    ),
    "drifts": (
        "An interval follows elapsed time, so its time of day shifts when the clocks change. A cron keeps it.",
        "間隔は経過時間で数えるため、夏時間の切り替えで時刻がずれます。時刻を固定するには cron を使います。",
        "间隔按实际经过的时间计算，夏令时切换后时刻会偏移。如需固定时刻，请使用 cron。",
    ),
}


class Phrases:
    def __init__(self, lang: str) -> None:
        self.lang = lang.lower().replace("_", "-").partition("-")[0]
        if self.lang not in LANGUAGES:
            raise ScheduleError(f"language {quoted(lang)} is not one of {', '.join(LANGUAGES)}", "lang")
        self._column = LANGUAGES.index(self.lang)

    def __call__(self, key: str, *parts: object, plural: bool = False) -> str:
        nth = _ordinal(parts[0]) if parts and isinstance(parts[0], int) else ""
        return _PHRASES[key][self._column].format(*parts, nth=nth, s="s" if plural else "")

    def listed(self, items: Sequence[str], last: str = "and") -> str:
        if len(items) > 2 and self.lang == "ja" and last == "and":
            return self("comma").join(items)
        return self(last).join(filter(None, [self("comma").join(items[:-1]), items[-1]]))

    def weekday(self, number: int) -> str:
        """Monday is 0."""
        return self.short_weekday(number) + ("", "曜日", "")[self._column] if self._column else WEEKDAY_NAMES[number]

    def short_weekday(self, number: int) -> str:
        return (WEEKDAY_NAMES[number][:3], "月火水木金土日"[number], "周" + "一二三四五六日"[number])[self._column]

    def month(self, number: int) -> str:
        return f"{number}月" if self._column else MONTH_NAMES[number - 1]


def _ordinal(number: int) -> str:
    return f"{number}{'th' if 10 < number < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"

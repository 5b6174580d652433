"""Lengths of time: seconds inside the program, `1h30m` where people read and write them."""

import re
import unicodedata
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator, WithJsonSchema

from tickwork.model.errors import InvalidInputError

MIN_SECONDS = 0.001
MAX_SECONDS = 36_500 * 86_400

_UNITS = {
    604_800_000: "w week weeks 週 週間 周",
    86_400_000: "d day days 日 天",
    3_600_000: "h hr hrs hour hours 時間 小时",
    60_000: "m min mins minute minutes 分 分钟",
    1000: "s sec secs second seconds 秒",
    1: "ms",
}
_MILLIS = {name: size for size, names in _UNITS.items() for name in names.split()}
_NUMBER = r"[0-9]+(?:\.[0-9]+)?|\.[0-9]+"
_PART = re.compile(rf"({_NUMBER})\s*({'|'.join(sorted(_MILLIS, key=len, reverse=True))})\s*")


def parse_duration(value: object) -> float:
    """Seconds, to the millisecond, from a number of seconds or from text such as `1h30m`."""
    seconds = _read(value) if isinstance(value, str) else value
    if isinstance(seconds, bool) or not isinstance(seconds, int | float):
        raise InvalidInputError(
            f'"{str(value)[:60]}" is not a duration; write seconds, or text such as 500ms, 90s, 10m, 1h30m or 2d'
        )
    if not MIN_SECONDS <= seconds <= MAX_SECONDS:
        raise InvalidInputError(f'the duration "{value}" is outside 1ms-{format_duration(MAX_SECONDS)}')
    return millis(seconds) / 1000


def _read(text: str) -> float | None:
    text = unicodedata.normalize("NFKC", text).strip().lower()
    if not 0 < len(text) <= 60:
        return None
    if re.fullmatch(_NUMBER, text):
        return float(text)
    if _PART.sub("", text):
        return None
    return sum(float(number) * _MILLIS[unit] for number, unit in _PART.findall(text)) / 1000


def format_duration(seconds: float) -> str:
    rest = millis(abs(seconds))
    text = ""
    for unit in ("d", "h", "m", "s", "ms"):
        count, rest = divmod(rest, _MILLIS[unit])
        if count:
            text += f"{count}{unit}"
    return ("-" if seconds < 0 else "") + text if text else "0s"


def millis(seconds: float) -> int:
    return round(seconds * 1000)


Duration = Annotated[
    float,
    PlainValidator(parse_duration),
    PlainSerializer(format_duration, return_type=str),
    WithJsonSchema({"type": ["string", "number"], "examples": ["90s", "1h30m"]}),
]

"""A table from text that a spreadsheet saved: any usual delimiter, title rows, empty rows, headers in any case."""

import csv
import io
import re
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from tickwork.schedules.errors import ScheduleError
from tickwork.schedules.typed_text import plain

MAX_CHARACTERS = 20_000_000

_DELIMITERS = ",;\t|，"
_HEADER_WITHIN = 30  # rows


class Line(NamedTuple):
    number: int
    cells: list[str]


class Row(NamedTuple):
    line: int
    cells: dict[str, str]  # by column name; a column that the file lacks is absent
    others: list[str]  # the filled cells that are under no known header


def read_table(
    text: str,
    columns: Mapping[str, Collection[str]],
    required: Collection[str],
    is_data: Callable[[str], bool] | None = None,
) -> list[Row]:
    """Return the rows below the header. `columns` maps each column's name to the other headers it goes by.

    With `is_data`, a table needs no header: it starts at the first cell that passes, in the first required column.
    """
    if len(text) > MAX_CHARACTERS:
        raise ScheduleError(f"the table is longer than {MAX_CHARACTERS:,} characters", "file")
    if "\0" in text or "\ufffd" in text:
        raise ScheduleError("this is not readable text; save the sheet as CSV UTF-8", "file")
    text = text.removeprefix("\ufeff")
    names = {_key(header): name for name, headers in columns.items() for header in (name, *headers)}
    openings = {delimiter: _lines(text, delimiter, _HEADER_WITHIN) for delimiter in _DELIMITERS}
    headers = [
        (found, delimiter, line)
        for delimiter, lines in openings.items()
        for line in lines
        if set(required) <= set(found := [names[key] for key in map(_key, line.cells) if key in names])
    ]
    if headers:
        found, delimiter, header = max(headers, key=lambda each: (len(each[0]), len(each[2].cells)))
        if twice := [name for name in found if found.count(name) > 1]:
            raise ScheduleError(f"line {header.number}: two columns could be {twice[0]}; keep one", "file")
        places = {names[key]: place for place, key in enumerate(map(_key, header.cells)) if key in names}
        lines = _lines(text, delimiter)
        return [_row(line, places) for line in lines if line.number > header.number and line.cells != header.cells]
    starts = [
        (line, delimiter, place)
        for delimiter, lines in openings.items()
        for line in lines
        for place, cell in enumerate(line.cells)
        if is_data and is_data(cell)
    ]
    if not starts:
        raise ScheduleError(f"found no header row with the columns {', '.join(required)}", "file")
    first, delimiter, place = min(starts, key=lambda each: (each[0].number, -len(each[0].cells)))
    places = {next(iter(required)): place}
    return [_row(line, places) for line in _lines(text, delimiter) if line.number >= first.number]


def _key(header: str) -> str:
    return re.sub(r"[ _\-:*]", "", plain(header))


def _lines(text: str, delimiter: str, limit: int | None = None) -> list[Line]:
    """Split into cells. With a limit this only tries the delimiter, so that bad quoting is no error."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    lines: list[Line] = []
    number = 1
    try:
        for cells in reader:
            stripped = [cell.strip() for cell in cells]
            if any(stripped):
                lines.append(Line(number, stripped))
            if len(lines) == limit:
                return lines
            number = reader.line_num + 1
    except csv.Error as error:
        if limit is None:
            raise ScheduleError(f"line {number}: {error}", "file") from None
    # An unclosed quote swallows the rest of the file into the last row.
    if limit is None and lines:
        tail = io.StringIO(text, newline="").readlines()[lines[-1].number - 1 :]
        if len(list(csv.reader([*tail, "end"], delimiter=delimiter, skipinitialspace=True))) == 1:
            raise ScheduleError(f"line {lines[-1].number}: a quote is opened and never closed", "file")
    return lines


def _row(line: Line, places: Mapping[str, int]) -> Row:
    cells = {name: line.cells[place] if place < len(line.cells) else "" for name, place in places.items()}
    others = [cell for place, cell in enumerate(line.cells) if cell and place not in places.values()]
    return Row(line.number, cells, others)

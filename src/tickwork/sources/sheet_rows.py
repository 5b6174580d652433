"""Names for a sheet's columns and identities for its rows, neither of which the Sheets API gives."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from tickwork.model.values import Json, Variables, storable
from tickwork.sources.base import Item, SourceError
from tickwork.sources.keys import digest


def column_names(header: Sequence[Json], width: int) -> list[str]:
    """A column without a heading goes by its letter, and a repeated heading gets `_2`, `_3`."""
    names: dict[str, None] = {}
    for index in range(width):
        heading = storable(" ".join(str(header[index]).split())) if index < len(header) else ""
        name = base = heading or _letters(index)
        copy = 1
        while name in names or name == "row":
            copy += 1
            name = f"{base}_{copy}"
        names[name] = None
    return list(names)


def follow_columns(identifying: Sequence[str], before: Sequence[str], now: Sequence[str]) -> list[str]:
    """Today's names of the columns that identify a row. A new heading in the place of a vanished one is a rename."""
    renamed = {old: new for old, new in zip(before, now, strict=False) if old not in now and new not in before}
    followed = [renamed.get(name, name) for name in identifying]
    for name in followed:
        if name not in now:
            raise SourceError(
                f'the column "{name}" is gone, so old rows cannot be told from new ones: '
                "put it back, or set `key` to a column of unique values"
            )
    return followed


def read_rows(rows: Sequence[Sequence[Json]], names: Sequence[str], first_number: int) -> Iterator[Variables]:
    for number, row in enumerate(rows, first_number):
        if any(str(cell).strip() for cell in row):
            yield {"row": number, **dict(zip_longest(names, row, fillvalue=""))}


def items_by_content(rows: Iterator[Variables], identifying: Sequence[str]) -> Iterator[Item]:
    """Equal rows are counted, so the second is new although the first was seen."""
    copies: Counter[str] = Counter()
    for fields in rows:
        content = digest([fields[name] for name in identifying])
        copies[content] += 1
        yield Item(f"{content}#{copies[content]}", fields)


def items_by_key(rows: Iterator[Variables], column: str) -> Iterator[Item]:
    copies: Counter[str] = Counter()
    for fields in rows:
        value = str(fields[column]).strip()
        copies[value] += 1
        problem = None
        if not value:
            problem = f'row {fields["row"]} has nothing in the key column "{column}"; it runs once that is filled in'
        elif copies[value] > 1:
            problem = f'row {fields["row"]} repeats "{value[:100]}" in the key column "{column}"'
        identity = value or [cell for name, cell in fields.items() if name != "row" and cell != ""]
        yield Item(f"{digest(identity)}#{copies[value] if value else 0}", fields, problem=problem)


def _letters(index: int) -> str:
    higher, letter = divmod(index, 26)
    return (_letters(higher - 1) if higher else "") + chr(ord("A") + letter)

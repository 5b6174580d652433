"""New rows of a Google Sheet. A sheet has no cursor, so each poll reads it whole and asks which rows are unseen."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import ClassVar
from urllib.parse import quote

from pydantic import BaseModel, Field, field_validator

from tickwork.model.errors import InvalidInputError
from tickwork.model.values import Json
from tickwork.sources.base import UNDATED, Item, Page, PollContext, Source, SourceError
from tickwork.sources.google_api import GoogleApi, GoogleReply
from tickwork.sources.keys import digest
from tickwork.sources.sheet_edits import outline, recognise
from tickwork.sources.sheet_rows import column_names, follow_columns, items_by_content, items_by_key, read_rows

MAX_CELLS = 1_000_000

_SPREADSHEET = re.compile(
    r"(?:https://docs\.google\.com/spreadsheets/(?:u/\d+/)?d/)?(?P<id>[\w-]{2,})(?:[/?#](?:.*gid=(?P<tab>\d+))?.*)?",
    re.ASCII,
)


class _TabProperties(GoogleReply):
    sheet_id: int = 0
    title: str


class _Tab(GoogleReply):
    properties: _TabProperties


class _Spreadsheet(GoogleReply):
    sheets: list[_Tab] = Field(min_length=1)


class _Values(GoogleReply):
    range: str
    """Unused, but required: it tells an empty sheet from some other JSON."""
    values: list[list[str | bool | int | float]] = Field(default_factory=list)


class _Position(BaseModel):
    tab: int | None = None
    """Kept, so that moving another tab to the front does not change which one is read."""
    names: list[str] = []
    identifying: list[str] = []
    """The columns that the sheet had with its first row. One added later, such as a status, makes no row new."""
    settling: list[str] = []
    """A digest of each new row as the last poll saw it."""
    outlines: list[str] = []
    """Without `key`, the rows that have been dealt with, from the top, by which an edited one is recognised."""


class SheetsSource(Source):
    kind: ClassVar[str] = "sheets"
    field_names: ClassVar[tuple[str, ...]] = ("row",)
    may_lack_times: ClassVar[bool] = True

    connection: str = Field(min_length=1, description="The Google connection that may read the spreadsheet.")
    spreadsheet: str = Field(description="The spreadsheet's address, as the browser shows it, or its id.")
    sheet: str | None = Field(
        default=None,
        min_length=1,
        coerce_numbers_to_str=True,
        description="The name of the tab. Without one, the tab in the address, or else the first.",
    )
    header_row: int = Field(default=1, ge=1, description="The number of the row that names the columns.")
    key: str | None = Field(
        default=None,
        min_length=1,
        description="The heading of a column of unique values. Without one, a row is known by its cells and place.",
    )

    @field_validator("spreadsheet")
    @classmethod
    def _names_a_spreadsheet(cls, spreadsheet: str) -> str:
        _locate(spreadsheet)
        return spreadsheet

    def poll(self, cursor: Json, context: PollContext) -> Page:
        position = _Position.model_validate(cursor or {})
        rows = self._read(position, context)
        outlines = [] if self.key else [outline(row, position.identifying) for row in rows]
        if cursor is None and context.since is not None:
            position.outlines = outlines
            undated = [replace(row, problem=UNDATED) for row in rows]
            return Page([], position.model_dump(), passed=[row.key for row in rows], doubtful=undated)
        unseen = context.unseen(row.key for row in rows)
        doubtful = [] if self.key else list(recognise(position.outlines, outlines, rows, unseen))
        passed = [row.key for row in doubtful if row.key in unseen]
        unseen.difference_update(passed)
        # People type cell by cell, so a row waits until two polls have seen it the same.
        last_seen, position.settling = set(position.settling), []
        settled = []
        for row in (row for row in rows if row.key in unseen):
            state = digest([row.key, [cell for name, cell in row.fields.items() if name != "row"]])
            if state in last_seen:
                settled.append(row)
            else:
                position.settling.append(state)
        waiting = unseen.difference(row.key for row in settled)
        position.outlines = [each for each, row in zip(outlines, rows, strict=False) if row.key not in waiting]
        return Page(settled, position.model_dump(), passed=passed, doubtful=doubtful)

    def sample(self, context: PollContext) -> Item | None:
        rows = self._read(_Position(), context)
        return next((row for row in reversed(rows) if not row.problem), rows[-1] if rows else None)

    @property
    def origin(self) -> Json:
        return [self.connection, *_locate(self.spreadsheet), self.sheet, self.key]

    @property
    def connection_names(self) -> Iterable[str]:
        return (self.connection,)

    def _read(self, position: _Position, context: PollContext) -> list[Item]:
        """Every row, from the top. Brings `position` up to date with the tab and its columns."""
        values = self._values(position, context)[self.header_row - 1 :]
        if len(values) < 2:
            return []
        header, *cells = values
        names = column_names(header, max(map(len, values)))
        if len(names) * len(cells) > MAX_CELLS:
            raise SourceError(f"the sheet has {len(names) * len(cells):,} cells, over the limit of {MAX_CELLS:,}")
        rows = read_rows(cells, names, self.header_row + 1)
        if self.key is not None:
            if self.key not in names:
                listed = ", ".join(names[:50])
                raise SourceError(f'row {self.header_row} has no heading "{self.key}". The headings are: {listed}')
            return list(items_by_key(rows, self.key))
        headed = [name for name, heading in zip(names, header, strict=False) if str(heading).strip()]
        if not headed or len(headed) < 2 < len(names):
            raise SourceError(f"row {self.header_row} does not name the columns: set `header_row` to the row that does")
        followed = follow_columns(position.identifying, position.names, names)
        position.identifying, position.names = followed or headed, names
        return list(items_by_content(rows, position.identifying))

    def _values(self, position: _Position, context: PollContext) -> list[list[Json]]:
        api = GoogleApi(self.connection, context, "https://sheets.googleapis.com")
        spreadsheet_id, linked_tab = _locate(self.spreadsheet)
        path = f"/v4/spreadsheets/{spreadsheet_id}"
        title = self.sheet
        if title is None:
            tabs = api.get(path, _Spreadsheet, {"fields": "sheets.properties(sheetId,title)"}).sheets
            titles = {tab.properties.sheet_id: tab.properties.title for tab in tabs}
            position.tab = next(tab for tab in (position.tab, linked_tab, *titles) if tab is not None)
            if position.tab not in titles:
                raise SourceError(f"the tab is gone: set `sheet` to one of {', '.join(titles.values())}")
            title = titles[position.tab]
        whole_tab = quote("'{}'".format(title.replace("'", "''")), safe="")
        # Unformatted, so that restyling a column of numbers does not make its rows new.
        rendering = {"valueRenderOption": "UNFORMATTED_VALUE", "dateTimeRenderOption": "FORMATTED_STRING"}
        return api.get(f"{path}/values/{whole_tab}", _Values, rendering).values


def _locate(spreadsheet: str) -> tuple[str, int | None]:
    """The spreadsheet's id, and its tab's if the address has one."""
    found = _SPREADSHEET.fullmatch(spreadsheet.strip())
    if not found:
        raise InvalidInputError("give the spreadsheet's id, or its address: https://docs.google.com/spreadsheets/d/...")
    return found["id"], int(found["tab"]) if found["tab"] else None

"""The text of an HTML mail, as a reader sees it."""

import re
from html.parser import HTMLParser

_HIDDEN = frozenset({"script", "style", "title", "template"})
_BLOCKS = frozenset({"p", "div", "tr", "li", "dt", "dd", "hr", "pre", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6"})
_COLLAPSIBLE_SPACE = re.compile(r"[ \t\r\n]+")


class _TextCollector(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._hidden = False
        self._preformatted = False
        self._line_has_text = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "br":
            self._end_line()
        elif tag in ("td", "th") and self._line_has_text:
            self.pieces[-1] = self.pieces[-1].rstrip(" ") + "\t"
        self._cross(tag, entering=True)

    def handle_endtag(self, tag: str) -> None:
        self._cross(tag, entering=False)

    def handle_data(self, data: str) -> None:
        if self._hidden:
            return
        if not self._preformatted:
            data = _COLLAPSIBLE_SPACE.sub(" ", data)
            if not self._line_has_text or self.pieces[-1].endswith((" ", "\t")):
                data = data.lstrip(" ")
        if data:
            self.pieces.append(data.replace("\xa0", " "))
            self._line_has_text = True

    def _cross(self, tag: str, *, entering: bool) -> None:
        if tag in _HIDDEN:
            self._hidden = entering
        if tag == "pre":
            self._preformatted = entering
        if tag in _BLOCKS and self._line_has_text:
            self._end_line()

    def _end_line(self) -> None:
        self.pieces.append("\n")
        self._line_has_text = False


def html_to_text(html: str) -> str:
    collector = _TextCollector()
    # Outlook's `<![if ...]>` marks are comments to a browser, but HTMLParser raises on those it does not know.
    collector.feed(html.replace("<![", "<!-["))
    collector.close()
    return "\n".join(line.rstrip() for line in "".join(collector.pieces).split("\n")).strip("\n")

"""The pages of the manual, read as Markdown."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/README.md")])


@dataclass(frozen=True)
class Excerpt:
    page: Path
    line: int
    text: str

    def __str__(self):
        return f"{self.page.relative_to(ROOT)}:{self.line}"


@cache
def _tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def blocks(page, *languages):
    fences = [token for token in _tokens(page) if token.type == "fence" and token.info in languages]
    return [Excerpt(page, fence.map[0] + 2, fence.content) for fence in fences]


def _inline(page):
    for token in _tokens(page):
        for child in token.children or ():
            yield token.map[0] + 1, child


def code_spans(page):
    return [Excerpt(page, line, token.content) for line, token in _inline(page) if token.type == "code_inline"]


def links(page):
    targets = [(line, token.attrs.get("href") or token.attrs.get("src")) for line, token in _inline(page)]
    return [Excerpt(page, line, target) for line, target in targets if target]


def anchors(page):
    tokens = _tokens(page)
    headings = [tokens[index + 1] for index, token in enumerate(tokens) if token.type == "heading_open"]
    titles = ["".join(child.content for child in heading.children) for heading in headings]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def each_page(pages=PAGES):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))

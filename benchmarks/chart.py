"""Draws how many times faster than the best peer each result is, as an SVG file."""

import math
from html import escape

LABELS, PER_DOUBLING, ROW, TOP = 470, 52, 26, 30
TICKS = (0.5, 1, 2, 4, 8, 16, 32)


def _x(ratio):
    return round(LABELS + PER_DOUBLING * (1 + math.log2(max(ratio, TICKS[0]))))


def draw(results):
    """`results` are a label and a ratio each. Bars start at 1, on a logarithmic scale."""
    width, height = _x(TICKS[-1]) + 70, TOP + ROW * len(results) + 10
    parts = [f'<rect width="{width}" height="{height}" fill="#fff"/>']
    for tick in TICKS:
        parts.append(f'<path d="M{_x(tick)} {TOP - 4}V{height - 8}" stroke="{"#555" if tick == 1 else "#ddd"}"/>')
        parts.append(f'<text x="{_x(tick)}" y="{TOP - 10}" text-anchor="middle" fill="#555">{tick}x</text>')
    for row, (label, ratio) in enumerate(results):
        y, (left, right) = TOP + ROW * row, sorted((_x(1), _x(ratio)))
        colour = "#1f7a70" if ratio >= 1 else "#b3261e"
        parts.append(f'<text x="{LABELS - 10}" y="{y + 16}" text-anchor="end">{escape(label)}</text>')
        parts.append(f'<rect x="{left}" y="{y + 3}" width="{right - left}" height="18" fill="{colour}"/>')
        parts.append(f'<text x="{right + 6}" y="{y + 16}">{ratio:.1f}x</text>')
    looks = f'width="{width}" height="{height}" font-family="sans-serif" font-size="13"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {looks}>', *parts, "</svg>\n"])

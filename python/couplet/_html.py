"""How results show themselves in a notebook: plain HTML and SVG, which need no script and suit any theme."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from html import escape
from itertools import islice

MOST_ROWS = 30
MOST_PLOTS = 6
_WIDTH, _HEIGHT = 330, 130
_LEFT, _TOP, _RIGHT, _BOTTOM = 66, 22, 322, 110  # the frame of a plot
_COLOUR = "#2b7bd0"


def _text(value: object) -> str:
    return escape(f"{value:.6g}" if isinstance(value, (float, complex)) else str(value))


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def table(heading: Sequence[str], rows: Iterable[Sequence[object]], count: int) -> str:
    """The first rows of `count`."""
    def line(cells: Sequence[object], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{_text(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(line(row, "td") for row in islice(rows, MOST_ROWS))
    rest = paragraph(f"Shown: {MOST_ROWS} of {count} rows.") if count > MOST_ROWS else ""
    return f"<table><thead>{line(heading, 'th')}</thead><tbody>{body}</tbody></table>{rest}"


def _outline(values: Sequence[float]) -> list[int]:
    """The positions of the least and the greatest value in each pixel's share, so that no peak is lost."""
    stride = math.ceil(len(values) / (_RIGHT - _LEFT))
    kept = {0, len(values) - 1}
    for first in range(0, len(values), stride):
        share = values[first:first + stride]
        kept |= {first + share.index(min(share)), first + share.index(max(share))}
    return sorted(kept)


def plot(title: str, times: Sequence[float], values: Sequence[float], dots: Sequence[tuple[float, float]] = ()) -> str:
    """A curve, with its ranges at the corners. `dots` are measured times and values, in the order of the times."""
    measured = [value for _, value in dots]
    low, high = min([*values, *measured]), max([*values, *measured])

    def place(time: float, value: float) -> str:
        across = (time - times[0]) / (times[-1] - times[0]) if times[-1] > times[0] else 0.5
        up = (value - low) / (high - low) if high > low else 0.5
        return f"{_LEFT + across * (_RIGHT - _LEFT):.1f},{_BOTTOM - up * (_BOTTOM - _TOP):.1f}"

    def label(x: int, y: int, anchor: str, text: object) -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{_text(text)}</text>'

    curve = " ".join(place(times[at], values[at]) for at in _outline(values))
    marks = "".join(f"M{place(*dots[at])}h0" for at in _outline(measured)) if dots else ""
    return (
        f'<svg width="{_WIDTH}" height="{_HEIGHT}" role="img" aria-label="{escape(title)}" fill="currentColor" '
        f'font-size="11" font-family="sans-serif">{label(_LEFT, _TOP - 7, "start", title)}'
        f'{label(_LEFT - 4, _TOP + 8, "end", f"{high:.4g}")}{label(_LEFT - 4, _BOTTOM, "end", f"{low:.4g}")}'
        f'{label(_LEFT, _BOTTOM + 13, "start", times[0])}{label(_RIGHT, _BOTTOM + 13, "end", times[-1])}'
        f'<path d="M{_LEFT},{_TOP}V{_BOTTOM}H{_RIGHT}" fill="none" stroke="currentColor" opacity="0.4"/>'
        f'<path d="{marks}" stroke="currentColor" stroke-width="3" stroke-linecap="round" opacity="0.6"/>'
        f'<polyline points="{curve}" fill="none" stroke="{_COLOUR}" stroke-width="1.5"/></svg>')

"""Results as tables, in a notebook, on the site and in a terminal.

>>> show([{"n": 100, "bound": 0.2224}, {"n": 10_000, "bound": 0.1122}])
|      n | bound |
| -----: | ----: |
|    100 | 0.222 |
| 10,000 | 0.112 |
"""

import html
import numbers
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from IPython.core.getipython import get_ipython
from IPython.display import display

from . import _checks, _numbers, settings
from ._output import say

__all__ = ["show"]

_MAX_ROWS = 1000
_STARTS_WITH_A_NUMBER = re.compile(r"[-−+≤≥<>]? ?(\.?\d|∞)")


def show(rows: Iterable[Mapping[str, Any]], *, decimals: int = 3) -> None:
    """Display ``rows`` as a table. Outside a notebook it is printed, in Markdown.

    Args:
        rows: A dictionary for each row, from the columns' headings to its values; at most 1,000.
            Text is shown as it is, but for 10⁻⁵ in place of ``1e-05``. A ``Bound`` is shown as
            its value, and a missing value as a blank.
        decimals: How many places a number has after the point, unless it is an integer.
    """
    decimals = _checks.whole("decimals", decimals, low=0, high=17)
    headings, body = _cells(rows, decimals)
    columns = enumerate(zip(*body, strict=True))
    numeric = [_holds_numbers(column, names_the_rows=place == 0) for place, column in columns]
    text = _markdown(headings, body, numeric)
    if get_ipython() is None or settings._static():  # printed text is what the build compares
        say(text)
    else:
        display({"text/html": _html(headings, body, numeric), "text/plain": text}, raw=True)


def _holds_numbers(column: Iterable[str], *, names_the_rows: bool) -> bool:
    """A column of results may have a word, such as "none", in fewer than half of its places."""
    words = [not _STARTS_WITH_A_NUMBER.match(cell) for cell in column if cell]
    return not any(words) or (not names_the_rows and 2 * sum(words) < len(words))


def _cells(rows: Any, decimals: int) -> tuple[list[str], list[list[str]]]:
    found = []
    for row in rows if isinstance(rows, Iterable) else [rows]:
        if not isinstance(row, Mapping):
            raise TypeError(
                'rows must be a list of dictionaries, such as [{"n": 100, "risk": 0.2}], but it '
                f"holds a {type(row).__name__}"
            )
        found.append(row)
        if len(found) > _MAX_ROWS:
            raise ValueError(f"rows must hold at most {_MAX_ROWS:,} rows")
    columns = list(dict.fromkeys(name for row in found for name in row))
    if not columns:
        raise ValueError("rows is empty, so there is no table to show")
    body = [[_text(row.get(name), decimals) for name in columns] for row in found]
    return [" ".join(str(name).split()) for name in columns], body


def _text(value: Any, decimals: int) -> str:
    value = _checks.plain(value)
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        value = value.item()
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, numbers.Integral):
        return f"{value:,}".replace("-", "−")
    if hasattr(value, "__float__") and np.ndim(value) == 0:
        return f"{float(value):z,.{decimals}f}".replace("-", "−")
    return _numbers.with_powers(" ".join(str(value).split()))


def _markdown(headings: list[str], body: list[list[str]], numeric: list[bool]) -> str:
    rows = [[re.sub(r"([|\\])", r"\\\1", cell) for cell in row] for row in [headings, *body]]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    columns = list(zip(widths, numeric, strict=True))
    rows.insert(1, ["-" * (width - 1) + (":" if right else "-") for width, right in columns])

    def line(row: list[str]) -> str:
        cells = (
            cell.rjust(width) if right else cell.ljust(width)
            for cell, (width, right) in zip(row, columns, strict=True)
        )
        return f"| {' | '.join(cells)} |"

    return "\n".join(map(line, rows))


def _html(headings: list[str], body: list[list[str]], numeric: list[bool]) -> str:
    def line(tag: str, row: list[str]) -> str:
        cells = (
            f'<{tag} style="text-align:{"right" if right else "left"}">{html.escape(cell)}</{tag}>'
            for cell, right in zip(row, numeric, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    return (
        f'<table class="gb-table tex2jax_ignore mathjax_ignore"><thead>{line("th", headings)}'
        f"</thead><tbody>{''.join(line('td', row) for row in body)}</tbody></table>"
    )

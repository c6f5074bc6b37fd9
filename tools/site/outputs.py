"""What a cell drew and printed, as HTML for its page."""

import html
import re
from dataclasses import dataclass

from genbound_lib import _numbers, tables
from genbound_lib._claims import FAILS, HOLDS
from tools import chapters
from tools.chapters import BookError, Outputs

_PICTURE = re.compile(r"<(?:Figure|Explorer|\w+Board): (.*)>", re.S)
_RULE = r"\|(?: -+:? \|)+\n"  # under the headings of a table, as ``tables.show`` prints it
_TABLE = re.compile(rf"^(\|.*\|\n{_RULE}(?:\|.*\|\n(?!{_RULE}))+)", re.M)


@dataclass(frozen=True)
class Shown:
    """``kind`` is "Figure", "Table" or "Text". A figure's ``alt`` says what it shows."""

    kind: str
    html: str
    alt: str = ""


def shown(outputs: Outputs, page: str) -> list[Shown]:
    """Pictures, then printed text. Claims and progress bars are left out."""
    found = [_displayed(output["data"], page) for output in outputs if "data" in output]
    lines = chapters.printed(outputs).splitlines()
    text = "".join(f"{line}\n" for line in lines if not line.startswith((HOLDS, FAILS)))
    for piece in _TABLE.split(text):
        if piece.strip():
            found.append(_table(piece) if _TABLE.fullmatch(piece) else _text(piece))
    return found


def _displayed(data: dict[str, str], page: str) -> Shown:
    if any(kind.startswith("image/") for kind in data):
        raise BookError(f"{page}: a figure has no alt text; end it with figures.show(alt)")
    if picture := _PICTURE.fullmatch(data["text/plain"]):
        return Shown("Figure", data["text/html"], picture[1])
    if "text/html" in data:
        return Shown("Table", data["text/html"])
    return _text(data["text/plain"])


def _typeset(cell: str) -> str:
    """With true minus signs, and no break inside "n = 50", "1 / t" or "E. coli"."""
    cell = _numbers.with_minus_signs(cell)
    return re.sub(r" [=/] |\b[A-Z]\. ", lambda found: found[0].replace(" ", "\u00a0"), cell)


def _table(text: str) -> Shown:
    def cells(line: str) -> list[str]:
        escaped = re.findall(r"((?:\\.|[^|\\])+)\|", line)
        return [_typeset(re.sub(r"\\(.)", r"\1", cell.strip())) for cell in escaped]

    headings, rule, *body = map(cells, text.splitlines())
    return Shown("Table", tables._html(headings, body, [cell.endswith(":") for cell in rule]))


def _text(text: str) -> Shown:
    """Sentences are set as sentences, and only what was laid out with spaces as code."""
    text = html.escape(text.strip("\n"))
    if re.search(r"^ |  ", text, re.M):
        return Shown("Text", f'<pre class="result">{text}</pre>')
    lines = "".join(f"<p>{_numbers.with_powers(line)}</p>" for line in text.splitlines() if line)
    return Shown("Text", f'<div class="result mathjax_ignore">{lines}</div>')

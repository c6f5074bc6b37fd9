"""Plain Markdown, as Colab shows it, upgraded to the site's boxes and cross-links."""

import html
import re
import zlib
from collections.abc import Mapping

from tools.chapters import BookError, Json

STATEMENTS = ("Definition", "Theorem", "Lemma", "Corollary", "Proposition")
KINDS = "|".join([*STATEMENTS, "Exercise"])
_NUMBERED = re.compile(rf"\*\*({KINDS}|Solution) (\d+\.\d+)(?: \(.+?\))?\.\*\*", re.S)
CAPTION = re.compile(r"\*\*(Figure|Table) (\d+\.\d+)\.\*\*")
_PLAIN = re.compile(  # a statement with a name and no number is boxed too
    r"\*\*(Proof|Predict|In this chapter|Caution|(?:Theorem|Lemma|Proposition)(?= \())\b.*?\*\*"
)
_TOKEN = re.compile(
    r"(?P<skip>```.*?```|`[^`]*`|\$\$.*?\$\$|^#+ [^\n]*)"
    r"|\$(?P<formula>[^$]*)\$(?P<stop>[.,;:?])?"
    r"|\[(?P<text>[^\]]*)\]\((?P<target>[^)]*)\)"
    rf"|\b(?P<kind>{KINDS}|Figure|Table)\s(?P<number>\d+\.\d+)"
    rf"|\b(?P<kinds>{KINDS}|Figure|Table)s\s(?:\d+\.\d+(?:, |,? and | to ))+\d+\.\d+",
    re.S | re.M,
)
_NUMBER = re.compile(r"\d+\.\d+")


def anchors(pages: Mapping[str, Json], references: str) -> dict[str, str]:
    """The page on which each numbered statement, caption and reference stands."""
    found = dict.fromkeys(re.findall(r'<a id="([^"]+)">', references), "references")
    for page, notebook in pages.items():
        for cell in notebook["cells"]:
            text = cell["source"] if cell["cell_type"] == "markdown" else ""
            if label := _NUMBERED.match(text) or CAPTION.match(text):
                if (anchor := anchor_of(*label.groups())) in found:
                    raise BookError(f"{page}: there is a second {label[1]} {label[2]}")
                found[anchor] = page
    return found


def anchor_in(source: str) -> str | None:
    """Of the numbered statement or caption that a cell holds."""
    label = _NUMBERED.match(source) or CAPTION.match(source)
    return anchor_of(*label.groups()) if label else None


def mentions(text: str) -> list[str]:
    """The anchors of the numbered things that it names."""
    return [
        anchor_of(kind, number)
        for token in _TOKEN.finditer(text)
        if (kind := token["kind"] or token["kinds"])
        for number in _NUMBER.findall(token[0])
    ]


def link(text: str, page: str, known: Mapping[str, str]) -> str:
    """Turn "Theorem 1.2" and citations into links. One that leads nowhere is an error."""

    def replace(token: re.Match[str]) -> str:
        if token["stop"]:  # inside the formula, punctuation cannot fall onto a line of its own
            formula = token["formula"]
            if formula.endswith(("+", "-")):  # or TeX would space the last sign as an operation
                formula = f"{{{formula}}}"
            return rf"${formula}\text{{{token['stop']}}}$"
        if token["kind"]:
            return _link(token[0], anchor_of(token["kind"], token["number"]), page, known)
        if kind := token["kinds"]:
            return _NUMBER.sub(lambda n: _link(n[0], anchor_of(kind, n[0]), page, known), token[0])
        if (token["target"] or "").startswith("references.md#"):
            return _link(token["text"], token["target"].split("#")[1], page, known)
        return token[0]

    return _TOKEN.sub(replace, flat(text))


def flat(text: str) -> str:
    """On the site, the book's pages and the instructor's are all in one folder."""
    return re.sub(r"\]\(\.\./(?:book|coursework)/", "](", text)


def as_text(text: str) -> str:
    """Words that Markdown will leave as they are."""
    return re.sub(r"([\\`*_$\[\]])", r"\\\1", html.escape(text, quote=False))


def markdown(source: str) -> Json:
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def code(source: str) -> str:
    return _fenced("python", source)


def raw(text: str) -> str:
    """HTML that Markdown leaves alone."""
    return _fenced("{raw} html", text)


def _fenced(language: str, text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def fold(kind: str, summary: str, body: str) -> str:
    return f'<details class="fold {kind}"><summary>{summary}</summary>\n\n{body}\n\n</details>'


def boxed(source: str, page: str, known: Mapping[str, str]) -> str:
    """A cell that starts with a bold label becomes a box. A solution's is left open, to take in
    the cells that follow."""
    label = _NUMBERED.match(source) or _PLAIN.match(source)
    if not label:
        return link(source, page, known)
    if re.search(r"^#+ ", re.sub(r"```.*?```", "", source, flags=re.S), re.M):
        raise BookError(f"{page}: the cell of {label[0]} holds a heading; give that its own cell")
    kind, body = label[1].lower().replace(" ", "-"), link(source[label.end() :], page, known)
    if kind == "predict":  # the key to a reader's stored guess, which lapses with its question
        key = zlib.crc32(source.encode())
        return f'<div class="box predict" data-key="{key}">\n\n{label[0]}{body}\n\n</div>'
    if label.re is _PLAIN:
        return f'<div class="box {kind}">\n\n{label[0]}{body}\n\n</div>'
    anchor = anchor_of(*label.groups())
    if kind == "solution":
        back = _link("Back to the exercise", anchor_of("Exercise", label[2]), page, known)
        return (
            f'<details class="box solution"><summary id="{anchor}">Solution {label[2]}</summary>'
            f'\n\n<p class="jump">{back}</p>\n\n{body.lstrip()}'
        )
    if kind == "exercise":
        onward = _link("Solution", anchor_of("Solution", label[2]), page, known)
        body += f'\n\n<p class="jump">{onward}</p>'
    return f'<div class="box {kind}" id="{anchor}">\n\n{label[0]}{body}\n\n</div>'


def anchor_of(kind: str, number: str) -> str:
    return f"{kind.lower()}-{number.replace('.', '-')}"


def _link(text: str, anchor: str, page: str, known: Mapping[str, str]) -> str:
    if anchor not in known:
        raise BookError(f"{page}: {text!r} refers to {anchor}, which the book does not have")
    address = "" if known[anchor] == page else f"{known[anchor]}.html"
    return f'<a href="{address}#{anchor}">{text}</a>'

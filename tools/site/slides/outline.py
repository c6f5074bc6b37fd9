"""The lecture outlines, ``coursework/lectures.md``: what they say, and the links that they gain.

A point is about the sections that hold its theorems, figures and tables, and those whose headings
it uses. It may add others at its end, as in ``(§ Lazy training; Feature learning)``.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from docutils.nodes import make_id

from tools import chapters
from tools.chapters import BookError, Chapter, Json
from tools.site import markup

FILE = Path("coursework", "lectures.md")
LECTURES = ("First lecture", "Second lecture")
HEADING = re.compile(r"^(#{2,3}) (.+)$", re.M)
_CHAPTER = re.compile(r"^\[Chapter \d+\]\((?:\.\./book/)?([\w-]+)\.ipynb\)\.? ?(.*)", re.M)
_LABEL = re.compile(r"\*\*(.+)\*\*")
_ITEM = re.compile(r"(?:\d+\.|-) (.+)")
_NAMED = re.compile(r" \(§ ([^)]+)\)")
_SHOWN = re.compile(r"\*(.+?)\* \(Figure (\d+\.\d+)\)\. ?(.*)")
_VOTE = re.compile(r"(.+?): \*(.+?)\*(?: \((\w+) (\d+\.\d+)\))?\. (.+)")
_MISCONCEPTION = re.compile(r'\*"(.+?)"\* (.+)')


@dataclass(frozen=True)
class Point:
    lecture: int
    text: str
    sections: list[str]


@dataclass(frozen=True)
class Vote:
    """The right ``choice`` of a prediction, and the ``anchor`` of what settles it, if any."""

    topic: str
    choice: str
    anchor: str
    reason: str


@dataclass
class Outline:
    """``shown`` has each interactive's name and what to do with it, under its anchor."""

    aim: str = ""
    points: list[Point] = field(default_factory=list)
    votes: list[Vote] = field(default_factory=list)
    shown: dict[str, tuple[str, str]] = field(default_factory=dict)
    misconceptions: list[tuple[str, str]] = field(default_factory=list)


def read(root: Path) -> dict[str, Outline]:
    """Under the name of each chapter that has one."""
    path = root / FILE
    parts = _parts(path.read_text(encoding="utf-8")) if path.exists() else []
    return {found[0]: found[1] for part in parts if (found := _read(part, root))}


def linked(text: str, root: Path) -> str:
    """The outlines, with links to the slides, the sections and the interactives."""
    return "".join(found[2] if (found := _read(part, root)) else part for part in _parts(text))


def section_address(chapter: str, heading: str) -> str:
    anchor = make_id(heading.replace("'", "’"))  # Sphinx curls the quotes first
    return f"{chapter}.html#{anchor}" if heading else f"{chapter}.html"


def _parts(text: str) -> list[str]:
    return re.split(r"(?=^## )", text, flags=re.M)


def _read(part: str, root: Path) -> tuple[str, Outline, str] | None:
    """One chapter's name and outline, and the outline's text with its links."""
    if not (opening := _CHAPTER.search(part)):
        return None
    name, outline, label, lines = opening[1], Outline(opening[2]), "", []
    places = _Places(Chapter(root / "book" / f"{name}.ipynb").read()["cells"], name)
    for line in part.split("\n"):
        item = _ITEM.fullmatch(line)
        if heading := _LABEL.fullmatch(line):
            label = heading[1]
            if label in LECTURES:
                address = f"slides/{name}.html#/lecture-{LECTURES.index(label) + 1}"
                line += f' · <a href="{address}">Slides</a>'
        elif item and label in LECTURES:
            point = Point(LECTURES.index(label) + 1, _NAMED.sub("", item[1]), places.of(item[1]))
            outline.points.append(point)
            links = (f'<a href="{section_address(name, s)}">§\xa0{s}</a>' for s in point.sections)
            line = f"{_NAMED.sub('', line)} <small>{' '.join(links)}</small>"
        elif item and label == "Votes":
            outline.votes.append(_vote(item[1]))
        elif item and label == "Show":
            shown = _SHOWN.fullmatch(item[1])
            if not shown or (anchor := markup.anchor_of("Figure", shown[2])) not in places.live:
                raise BookError(f"{FILE.name}: {item[1]!r} names no interactive figure of {name}")
            outline.shown[anchor] = (shown[1], shown[3])
            line = line.replace(shown[1], f'<a href="{name}.html#{anchor}">{shown[1]}</a>', 1)
        elif item and label == "Misconceptions" and (wrong := _MISCONCEPTION.fullmatch(item[1])):
            outline.misconceptions.append((wrong[1], wrong[2]))
        lines.append(line)
    return name, outline, _with_chapters("\n".join(lines), root)


def _vote(text: str) -> Vote:
    if not (found := _VOTE.fullmatch(text)):
        form = "A topic: *The right choice* (Table 1.1). The reason."
        raise BookError(f"{FILE.name}: the vote {text!r} should have the form {form!r}")
    topic, choice, kind, number, reason = found.groups()
    return Vote(topic, choice, markup.anchor_of(kind, number) if kind else "", reason)


def _with_chapters(text: str, root: Path) -> str:
    def link(found: re.Match[str]) -> str:
        return f'<a href="{chapters.find(root, found[1])[0].name}.html">{found[0]}</a>'

    return re.sub(r"(?<!\[)\bChapter (\d+)\b", link, text)


class _Places:
    """A chapter's headings, the section of each numbered thing, and which figures are live."""

    def __init__(self, cells: Sequence[Json], name: str) -> None:
        self.name = name
        self.headings: list[str] = []
        self.sections: dict[str, str] = {}
        self.live: set[str] = set()
        waiting = 0  # interactives whose captions are yet to come
        for cell in cells:
            if cell["cell_type"] == "code":
                waiting += len(re.findall(r"\b(?:Explorer|\w+Board)\(", cell["source"]))
                continue
            self.headings += [heading for _, heading in HEADING.findall(cell["source"])]
            if (anchor := markup.anchor_in(cell["source"])) and self.headings:
                self.sections[anchor] = self.headings[-1]
                if waiting and anchor.startswith("figure"):
                    self.live.add(anchor)
                    waiting -= 1

    def of(self, point: str) -> list[str]:
        named = [one for group in _NAMED.findall(point) for one in group.split("; ")]
        for heading in named:
            if heading not in self.headings:
                raise BookError(f"{FILE.name}: {self.name} has no section {heading!r}")
        found = {*named, *map(self.sections.get, markup.mentions(point))}
        words = _NAMED.sub("", point).lower()
        return [
            heading for heading in self.headings if heading in found or heading.lower() in words
        ]

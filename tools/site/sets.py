"""The problem sets on the site: the students' copy of each, as a page and as a download."""

import contextlib
import hashlib
import html
import io
import itertools
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from genbound_lib._cli import links, notebooks
from genbound_lib._cli.teach.errors import TeachError
from genbound_lib._cli.teach.sets import numbered
from tools import chapters
from tools.chapters import BookError, Json
from tools.site import markup
from tools.site.downloads import Address

PRACTICE_SEED = 271_828  # not the default of ``genbound assign``, and not a year
NOTICE = (
    "This is a practice copy. A copy from an instructor has other numbers, so if you are taking "
    "a course, work in that one and hand in that one."
)
_COVERS = re.compile(r"For Chapters? (\d+(?:(?:, and |, | and | to |–)\d+)*)")
_MACHINERY = ("# Set-up:", "# @title Self-check", "_Type your answer here")
_ABOUT_THE_NOTEBOOK = re.compile(r"self-check|`\.ipynb`")
_PRINTS_NUMBERS = re.compile(r"^print\(.*\bthis_term\(", re.M)


@dataclass(frozen=True)
class ProblemSet:
    """``student`` is what ``genbound assign`` would hand out, under the practice seed.

    ``printed`` is the output of each cell that prints a question's numbers, under its id.
    """

    name: str
    student: Json
    printed: dict[str, str]

    @property
    def label(self) -> str:
        return f"Problem set {self.name.removeprefix('set-')}"

    @property
    def file(self) -> str:
        """Its name differs from that of an instructor's copy, which may lie in the same folder."""
        return f"{self.name}-practice.ipynb"

    @property
    def covers(self) -> list[int]:
        """The chapters that its first cell names."""
        if not (found := chapters_named(self.student["cells"][0]["source"])):
            raise BookError(f'{self.name}: its first cell must say "For Chapters 1 and 2 of ..."')
        return found


def chapters_named(text: str) -> list[int]:
    """By its words "For Chapters 4, 7 and 9", or "19 to 21". Empty if it has none."""
    named = _COVERS.search(text)
    spans = re.findall(r"(\d+)(?:(?: to |–)(\d+))?", named[1] if named else "")
    return [n for first, last in spans for n in range(int(first), int(last or first) + 1)]


def masters(root: Path) -> list[Path]:
    return list(numbered(root / "coursework").values())


def read(root: Path, address: Address) -> list[ProblemSet]:
    """Reading a master loads otter and torch, so its copy is kept until an input changes."""
    shared = [
        chapters.digests(chapters.LIBRARY),
        [metadata.version(package) for package in ("numpy", "otter-grader")],
        notebooks.set_up(address.wheel),
        Path(__file__).read_text(encoding="utf-8"),
    ]
    found = []
    for path in masters(root):
        key = hashlib.sha256(json.dumps(shared).encode() + path.read_bytes()).hexdigest()
        cache = root / "_build" / "cache" / f"{path.stem}.json"
        try:
            student, printed = json.loads(cache.read_bytes())[key]
        except (OSError, ValueError, KeyError):
            student = _student(path, address)
            printed = _printed(student, path.name)
            cache.parent.mkdir(parents=True, exist_ok=True)
            cache.write_text(json.dumps({key: [student, printed]}))
        found.append(ProblemSet(path.stem, student, printed))
    return found


def _student(path: Path, address: Address) -> Json:
    from genbound_lib._cli.teach import master

    try:
        made = master.read(path.absolute(), PRACTICE_SEED, address.wheel)
    except TeachError as error:
        raise BookError(str(error)) from error
    if made.spec.files:
        raise BookError(f"{path.name} needs {made.spec.files[0]}, but a download must run alone")
    return made.student


def _printed(student: Json, name: str) -> dict[str, str]:
    """The given code is run as far as the last cell that prints this term's numbers."""
    cells = [c for c in chapters.code_cells(student) if not c["source"].startswith(_MACHINERY)]
    wanted = [cell["id"] for cell in cells if _PRINTS_NUMBERS.search(cell["source"])]
    names: dict[str, object] = {"__name__": "problem_set"}
    printed: dict[str, str] = {}
    for cell in itertools.takewhile(lambda _: len(printed) < len(wanted), cells):
        try:
            with contextlib.redirect_stdout(io.StringIO()) as text:
                exec(cell["source"], names)
        except Exception as error:
            raise BookError(f"{name}: a cell of the blank copy raises {error!r}") from error
        if cell["id"] in wanted:
            printed[cell["id"]] = text.getvalue()
    return printed


def download(one: ProblemSet, address: Address) -> bytes:
    """It has no neighbours, so its links lead to the site or become text."""

    def on_site(link: links.Link) -> str | None:
        page = link.on_site()
        return f"{address.site}/{page}" if address.site and page else None

    cells = [
        cell | {"source": links.redirect(cell["source"], on_site)}
        if cell["cell_type"] == "markdown"
        else cell
        for cell in one.student["cells"]
    ]
    title, _, rest = cells[0]["source"].partition("\n")
    cells[0] = cells[0] | {"source": f"{title}\n\n> **{NOTICE}**\n{rest}"}
    return notebooks.dumps(one.student | {"cells": cells})


def page(one: ProblemSet, pages: Mapping[int, str], known: Mapping[str, str], at: Address) -> str:
    """A problem sheet: the questions and the code that they give, with none of the machinery.

    ``pages`` has each chapter's name under its number.
    """
    if missing := set(one.covers) - set(pages):
        raise BookError(f"{one.name} is for Chapter {min(missing)}, which the book does not have")
    first, *cells = one.student["cells"]
    title, _, opening = first["source"].partition("\n")
    opening = _COVERS.sub(
        lambda named: re.sub(r"\d+", lambda n: f"[{n[0]}]({pages[int(n[0])]}.ipynb)", named[0]),
        opening,
        count=1,
    )
    blocks = [
        title,
        f'<p class="launch"><a class="colab" href="{at.colab(one.file)}">Open in Colab</a> '
        f'<a href="notebooks/{one.file}" download>Download the notebook</a></p>',
        f'<p class="notice">{NOTICE}</p>',
    ]
    paragraphs = markup.link(opening, one.name, known).split("\n\n")
    rules = [text for text in paragraphs if _ABOUT_THE_NOTEBOOK.search(text)]
    blocks += [text for text in paragraphs if text not in rules]
    blocks += [markup.fold("rules", "Working in the notebook", "\n\n".join(rules))] * bool(rules)
    for cell in cells:
        source = cell["source"]
        if source.startswith(_MACHINERY) or "\nASSIGNMENT, " in source:
            continue
        if cell["cell_type"] == "markdown":
            blocks.append(markup.link(source, one.name, known))
        elif source.startswith(("import ", "from ")) and "def " not in source:
            blocks.append(markup.fold("code", "Imports", markup.code(source)))
        else:
            blocks.append(markup.code(source))
        if text := one.printed.get(cell["id"]):
            blocks.append(markup.raw(f'<pre class="result">{html.escape(text.rstrip())}</pre>'))
    return "\n\n".join(blocks)

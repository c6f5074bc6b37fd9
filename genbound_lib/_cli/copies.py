"""A chapter's cells, divided between the notebook that a student works in and its solutions."""

import io
import re
import tokenize
from collections.abc import Sequence
from typing import Any

Cell = dict[str, Any]

SOLUTIONS = "-solutions"  # after a chapter's name
START = "start-here"
# JupyterLab shows the first line of a collapsed cell, and Colab its title. Neither may hint at the
# result. The first of these tags that a cell has is the one that counts.
_TITLES = {
    "self-check": "Self-check of the answer above",
    "check": "Checks of the text against this run",
    "hide-input": "Drawing code",
}
_FOR_THE_SITE = re.compile(r"<!-- (check: |slide\b|no slide ).*?-->", re.S)
_LABEL = re.compile(r"\*\*(Exercise|Solution) (\d+\.\d+)")


def without_solutions(cells: Sequence[Cell]) -> list[Cell]:
    """A chapter's cells, unchanged, but for its section headed "Solutions"."""
    section = _section(cells, "Solutions")
    return [cell for index, cell in enumerate(cells) if index not in section]


def has_solutions(cells: Sequence[Cell]) -> bool:
    return bool(_section(cells, "Solutions"))


def for_working(name: str, cells: Sequence[Cell]) -> list[Cell]:
    """With no outputs and no solutions, and with the cells that would give a result away folded."""
    copy = [_clean(cell) for cell in without_solutions(cells)]
    if has_solutions(cells):
        solutions = f"{name}{SOLUTIONS}.ipynb"
        pointer = (
            "Under a code exercise, replace each `...` with your answer. Run that cell, and then "
            f"the self-check below it. The solutions are in [{solutions}]({solutions})."
        )
        for heading in _section(copy, "Exercises")[:1]:
            copy.insert(heading + 1, markdown(pointer))
    if name != START:
        advice = (
            "*Run every cell in order, the collapsed ones too. A ✓ marks a claim that held in your "
            f"run. [{START}.ipynb]({START}.ipynb) explains how these notebooks work.*"
        )
        copy.insert(1, markdown(advice))
    return copy


def solutions(name: str, cells: Sequence[Cell]) -> list[Cell]:
    """Each solution under its exercise, after the code that lets them run with no other file."""
    section = _section(cells, "Solutions")
    chapter, solved = cells[: section.start], cells[section.start + 1 : section.stop]
    title = _text(cells[0]).partition("\n")[0].lstrip("# ")
    opening = f"# {title}: solutions\n\nTry the exercises in [the chapter]({name}.ipynb) first."
    copy = [markdown(opening)]
    if any(cell["cell_type"] == "code" for cell in solved):
        copy += _chapters_code(chapter)
    exercises = _exercises(chapter)
    for cell in solved:
        if number := _number(cell, "Solution"):
            copy += [markdown(f"## Exercise {number}"), *exercises[number]]
        copy.append(_clean(cell))
    return copy


def of_page(text: str) -> list[Cell]:
    """A page of Markdown, with a cell for each heading and for each paragraph with an anchor.

    JupyterLab misses an anchor in a cell that it has not drawn yet, but always finds a cell by
    ``#cell-id=…``. So the anchor becomes the cell's id, and a ``name`` serves other viewers.
    """
    cells = []
    for part in re.split(r"\n\n(?=#+ |<a id=)", text.strip()):
        if anchor := re.match(r'<a id="([\w-]+)">', part):
            named = f'<a name="cell-id={anchor[1]}">{part[anchor.end() :]}'
            cells.append(markdown(named) | {"id": anchor[1]})
        else:
            cells.append(markdown(part))
    return cells


def markdown(source: str) -> Cell:
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def _text(cell: Cell) -> str:
    return "".join(cell["source"])


def _tags(cell: Cell) -> list[str]:
    return cell["metadata"].get("tags", [])


def _number(cell: Cell, kind: str) -> str | None:
    label = _LABEL.match(_text(cell))
    return label[2] if label and label[1] == kind else None


def _section(cells: Sequence[Cell], title: str) -> range:
    """The places of the cell with this heading, and of those up to the next such heading."""
    headings = {
        index: _text(cell).partition("\n")[0].strip()
        for index, cell in enumerate(cells)
        if cell["cell_type"] == "markdown" and _text(cell).startswith("## ")
    }
    for start, heading in headings.items():
        if heading == f"## {title}":
            return range(start, min((i for i in headings if i > start), default=len(cells)))
    return range(0)


def _clean(cell: Cell) -> Cell:
    if cell["cell_type"] != "code":
        return cell | {"source": _FOR_THE_SITE.sub("", _text(cell))}
    title = next((title for tag, title in _TITLES.items() if tag in _tags(cell)), None)
    return _code(_text(cell), cell["metadata"], title)


def _code(source: str, metadata: dict[str, Any], title: str | None) -> Cell:
    """With a title, it starts collapsed: ``jupyter`` says so to JupyterLab, the rest to Colab."""
    if title:
        source = f"# @title {title}\n{source}"
        metadata = metadata | {"cellView": "form", "jupyter": {"source_hidden": True}}
    unrun: Cell = {"cell_type": "code", "execution_count": None, "outputs": []}
    return unrun | {"metadata": metadata, "source": source}


def _exercises(cells: Sequence[Cell]) -> dict[str, list[Cell]]:
    """By number, each exercise's words, and its starter as text."""
    found: dict[str, list[Cell]] = {}
    current: list[Cell] = []
    for cell in (cells[index] for index in _section(cells, "Exercises")):
        if number := _number(cell, "Exercise"):
            current = found[number] = []
        if "starter" in _tags(cell):
            starter = f"<summary>The starter</summary>\n\n```python\n{_text(cell)}\n```"
            current.append(markdown(f"<details>{starter}\n\n</details>"))
        elif cell["cell_type"] == "markdown":
            current.append(_clean(cell))
    return found


def _chapters_code(cells: Sequence[Cell]) -> list[Cell]:
    """All of it, since even a check may draw from a random generator that a solution goes on with.

    Only the cells that want data from outside are left out, and nothing may depend on those.
    """
    code = [cell for cell in cells if cell["cell_type"] == "code" and "optional" not in _tags(cell)]
    set_up = [_clean(cell) for cell in code if "set-up" in _tags(cell)]
    body = "\n\n".join(_indented(_text(cell)) for cell in code if "set-up" not in _tags(cell))
    quiet = f"from IPython.utils.capture import capture_output\n\nwith capture_output():\n{body}"
    advice = (
        "The solutions use the chapter's functions and results, so run the cells from the top. "
        "The first collapsed one runs the chapter and shows nothing. It may take a minute or two."
    )
    return [markdown(advice), *set_up, _code(quiet, {}, "The chapter's code, run quietly")]


def _indented(source: str) -> str:
    """By one level, but for the lines inside a string, which would change it."""
    tokens = tokenize.generate_tokens(io.StringIO(source).readline)
    inside = {line for token in tokens for line in range(token.start[0] + 1, token.end[0] + 1)}
    lines = enumerate(source.split("\n"), start=1)
    return "\n".join(line if at in inside or not line else f"    {line}" for at, line in lines)

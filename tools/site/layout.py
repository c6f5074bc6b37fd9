"""A notebook that has run, laid out as a page: results first, and most of the code folded."""

import html
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tools import chapters
from tools.chapters import BookError, Json
from tools.site import checks, markup, outputs
from tools.site.outputs import Shown
from tools.site.slides import sentences

_LEFT_OUT = {"set-up", "self-check"}
_FOLDED = {"hide-input", "folded"}
_ENDS_AN_ANSWER = ("#", "**Predict", "**In this chapter")
_ENDS_A_SOLUTION = ("#", "**Solution")


@dataclass
class _Exhibit:
    """A figure or a table. Its caption comes later, from the cell below it."""

    shown: Shown
    number: str | None
    caption: str | None = None

    def __str__(self) -> str:
        kind, caption = self.shown.kind, self.caption
        if caption is None and self.number:
            caption = f"**{kind} {self.number}.** {_as_text(self.shown.alt)}."
        anchor = f' id="{markup.anchor_of(kind, self.number)}"' if self.number else ""
        parts = [f'<figure class="{kind.lower()}-shown"{anchor}>']
        parts.append(markup.raw(f'<div class="shown">{self.shown.html}</div>'))
        parts += [f"<figcaption>\n\n{caption}\n\n</figcaption>"] * bool(caption)
        return "\n\n".join([*parts, "</figure>"])


@dataclass
class _FoldedCode:
    sources: list[str]

    def __str__(self) -> str:
        return markup.fold("code", "Code", "\n\n".join(map(markup.code, self.sources)))


def page(cells: Sequence[Json], name: str, known: Mapping[str, str], *, ran: bool = True) -> str:
    """The page's MyST. ``known`` is from ``markup.anchors``. Unless it ``ran`` it has no figure."""
    layout = _Layout(name, known, checks.Marks(cells, name), ran)
    for cell in cells:
        if cell["cell_type"] == "markdown":
            layout.add_prose(cell["source"])
        elif not _LEFT_OUT & set(chapters.tags(cell)):
            layout.add_code(cell)
    return layout.finish()


class _Layout:
    def __init__(self, name: str, known: Mapping[str, str], marks: checks.Marks, ran: bool) -> None:
        self.name, self.known, self.marks, self.ran = name, known, marks, ran
        self.blocks: list[str | _Exhibit | _FoldedCode] = []
        self.counts: Counter[str] = Counter()
        self.waiting: list[str] = []  # folded code, which goes under the next result
        self.uncaptioned: list[_Exhibit] = []
        self.closers: dict[tuple[str, ...], str] = {}  # what ends each open region, and its tag

    def add_prose(self, source: str) -> None:
        source = self.marks.insert(sentences.MARK.sub("", source))
        if caption := markup.CAPTION.match(source):
            self._caption(caption[1], caption[2], caption[0], source[caption.end() :])
            return
        self.uncaptioned.clear()
        if len(self.waiting) > 1 or not all(map(_imports, self.waiting)):
            self._fold_code()
        for ends in [ends for ends in self.closers if source.startswith(ends)]:
            self.blocks.append(self.closers.pop(ends))
        self.blocks.append(markup.boxed(source, self.name, self.known))
        if source.startswith("**Predict"):
            self.blocks.append('<div class="answer">')
            self.closers[_ENDS_AN_ANSWER] = "</div>"
        elif source.startswith("**Solution"):
            self.closers[_ENDS_A_SOLUTION] = "</details>"

    def add_code(self, cell: Json) -> None:
        source, tags = cell["source"], set(chapters.tags(cell))
        if "starter" in tags:
            self.blocks.append(markup.fold("code", "Starter code", markup.code(source)))
            return
        first = not self.counts["code"]
        self.counts["code"] += 1
        if tags & _FOLDED or (first and _imports(source)):
            self.waiting.append(source)
        elif "check" not in tags:
            self._fold_code()
            self.blocks.append(markup.code(source))
        results = outputs.shown(cell["outputs"], self.name)
        self.blocks += map(self._result, results)
        unmarked = [check for check in checks.of_cell(cell) if check not in self.marks.marked]
        if results or unmarked:
            self._fold_code()
        if unmarked:
            self.blocks.append(checks.fold(unmarked, source))

    def finish(self) -> str:
        self._fold_code()
        return "\n\n".join(map(str, [*self.blocks, *self.closers.values(), self.marks.cards()]))

    def _fold_code(self) -> None:
        if self.blocks and isinstance(self.blocks[-1], _FoldedCode):
            self.blocks[-1].sources += self.waiting
        elif self.waiting:
            self.blocks.append(_FoldedCode(self.waiting))
        self.waiting = []

    def _result(self, shown: Shown) -> str | _Exhibit:
        if shown.kind == "Text":
            return markup.raw(shown.html)
        numbered = shown.kind == "Figure" and self.name != chapters.LANDING
        self.uncaptioned.append(_Exhibit(shown, self._next("Figure") if numbered else None))
        return self.uncaptioned[-1]

    def _next(self, kind: str) -> str:
        self.counts[kind] += 1
        chapter = f"{int(self.name[:2])}." if self.name[:2].isdecimal() else ""
        return f"{chapter}{self.counts[kind]}"

    def _caption(self, kind: str, number: str, label: str, text: str) -> None:
        exhibit = next((one for one in self.uncaptioned if one.shown.kind == kind), None)
        if exhibit:
            self.uncaptioned.remove(exhibit)
        elif self.ran:
            raise BookError(f"{self.name}: no {kind.lower()} stands above {kind} {number}")
        else:
            self.blocks.append(exhibit := _Exhibit(Shown(kind, ""), number))
        exhibit.number = exhibit.number or self._next(kind)
        if exhibit.number != number:
            raise BookError(f"{self.name}: {kind} {number} should be {kind} {exhibit.number}")
        exhibit.caption = label + markup.link(text, self.name, self.known)


def _imports(source: str) -> bool:
    return source.startswith(("import ", "from "))


def _as_text(text: str) -> str:
    return re.sub(r"([\\`*_$\[\]])", r"\\\1", html.escape(text.rstrip("."), quote=False))

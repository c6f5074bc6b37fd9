"""A chapter's cells as slides, in its own order. The words that no slide shows go in the notes."""

import ast
import re
from collections.abc import Sequence
from math import ceil

from tools import chapters
from tools.chapters import Json
from tools.site import checks, markup, outputs
from tools.site.outputs import Shown
from tools.site.slides import points, sentences, titles
from tools.site.slides.outline import HEADING, Outline
from tools.site.slides.sentences import Sentence, joined, length, plain
from tools.site.slides.slide import Slide

_LAST = ("Further reading", "Solutions")  # a deck stops at the first of these
_LABELLED = re.compile(r"\*\*((\w+)(?: \d+\.\d+)?)(?: \((.+?)\))?\.\*\*\s*", re.S)
_FULL, _MOST = 84, 5  # of a slide of points: its words, and its points
_FINDINGS = {"figure": 44, "table": 68}  # words


def read(cells: Sequence[Json], name: str, outline: Outline) -> list[Slide]:
    """From cells that hold their outputs."""
    reader = _Reader(name, outline)
    for cell in cells:
        if cell["cell_type"] == "code":
            reader.add_code(cell)
        elif cell["source"].removeprefix("## ").startswith(_LAST):
            break
        else:
            reader.add_prose(cell["source"])
    reader.end_section()
    return reader.slides


class _Reader:
    def __init__(self, name: str, outline: Outline) -> None:
        self.name, self.outline = name, outline
        self.slides: list[Slide] = []
        self.section = ""
        self.unspoken: list[list[Sentence]] = []  # prose that waits to see what it leads up to
        self.uncaptioned: list[Slide] = []
        self.exhibits: list[Slide] = []  # figures and tables that the prose may yet explain

    def add_prose(self, source: str) -> None:
        if caption := markup.CAPTION.match(source):
            self._caption(caption[1], caption[2], source[caption.end() :].strip())
            return
        self.uncaptioned.clear()
        label = _LABELLED.match(source)
        if source.startswith("**In this chapter**"):
            aims = re.findall(r"^- (.+?)[;.]?$", source, re.M)
            aims = [aim[0].upper() + aim[1:] for aim in aims]
            self._add(Slide("list", "You will learn to", self.section, aims, [source]))
        elif label and label[2] in (*markup.STATEMENTS, "Proof", "Predict", "Caution", "Exercise"):
            self._box(label, source)
        else:
            first, *rest = HEADING.split(source)
            self._paragraphs(first)
            for heading, text in zip(rest[1::3], rest[2::3], strict=True):
                self.end_section()
                self.section = heading
                self._paragraphs(text)

    def add_code(self, cell: Json) -> None:
        tags = set(chapters.tags(cell))
        if tags & {"set-up", "self-check", "starter"}:
            return
        if not tags & {"folded", "hide-input", "check"}:
            self._algorithm(cell["source"])
        for shown in outputs.shown(cell["outputs"], self.name):
            is_an_account = shown.html.startswith("<pre")
            if shown.kind != "Text":
                self.uncaptioned.append(self._exhibit(shown))
            elif is_an_account or self._settles_a_vote():
                self._add(Slide("printed", self.section, self.section, html=shown.html))
            elif self.slides:
                self.slides[-1].notes.append(shown.html)

    def end_section(self) -> None:
        """A section with nothing else to show gets the opening of each paragraph."""
        prose, self.exhibits = self.unspoken, []
        self._speak("")
        if self.slides and self.slides[-1].section == self.section:
            self.slides[-1].notes += map(joined, self.unspoken)
        else:
            for paragraph in prose:
                first = points.opening(paragraph, _FULL // (len(prose) + 1))
                self._points(paragraph, points.completed(paragraph, first), [joined(paragraph)])
        self.unspoken = []

    def _settles_a_vote(self) -> bool:
        """Whether a vote has just been taken, and the outline names nothing that answers it."""
        taken = sum(slide.kind == "vote" for slide in self.slides)
        asking = bool(self.slides) and self.slides[-1].kind == "vote"
        return asking and not any(vote.anchor for vote in self.outline.votes[taken - 1 : taken])

    def _add(self, slide: Slide) -> Slide:
        explained = any(one.after for one in self.exhibits)
        if self.unspoken or explained or slide.kind not in ("figure", "table", "code"):
            self.exhibits = []
        self._speak(slide.kind)
        slide.notes[:0] = map(joined, self.unspoken)
        self.unspoken = []
        self.slides.append(slide)
        return slide

    def _paragraphs(self, text: str) -> None:
        for paragraph in sentences.paragraphs(text):
            if self.section == "Summary" and paragraph[0].text.startswith("- "):
                items = re.split(r"^- ", paragraph[0].text, flags=re.M)[1:]
                self._add(Slide("summary", "Summary", self.section, items))
            elif self.slides and self.slides[-1].kind == "summary":
                self.slides[-1].notes.append(joined(paragraph))
            elif not self._explain(paragraph):
                self.unspoken.append(paragraph)

    def _explain(self, paragraph: list[Sentence]) -> bool:
        """Put under a figure or table what the prose finds in it, if this paragraph says."""
        slide = self._subject(paragraph)
        if not slide or self.unspoken:
            return False
        self.exhibits = self.exhibits[self.exhibits.index(slide) :]  # the slides never turn back
        if slide.after:
            picked = points.key(paragraph) or points.result(paragraph)
        else:
            picked = [*points.finding(paragraph, _FINDINGS[slide.kind]), *points.key(paragraph)]
        shown = points.completed(paragraph, picked)
        apart = (i for i, one in enumerate(shown) if one.displays or one.is_block or one.title)
        under = next(apart, len(shown))
        slide.after += [plain(joined(one)) for one in points.grouped(paragraph, shown[:under])]
        slide.notes.append(joined(paragraph))
        if shown[under:]:
            self._points(paragraph, shown[under:], [joined(paragraph)])
            self.exhibits = []
        return True

    def _subject(self, paragraph: list[Sentence]) -> Slide | None:
        """The first exhibit that it names. A checked paragraph that names none is on the last."""
        by_anchor = {slide.anchor: slide for slide in self.exhibits}
        named = [by_anchor[one] for one in markup.mentions(joined(paragraph)) if one in by_anchor]
        checked = any(one.checked for one in paragraph)
        return next(iter(named or self.exhibits[-1:] * checked), None)

    def _speak(self, coming: str) -> None:
        """Make points of the waiting prose. What gives none stays, for the next slide's notes."""
        waiting, self.unspoken = self.unspoken, []
        for paragraph, following in zip(waiting, [*waiting[1:], None], strict=False):
            opens = not self.slides or self.slides[-1].section != self.section
            sets_up = coming == "vote" or (opens and coming in ("figure", "table", "code"))
            if sets_up and not following and length(joined(paragraph)) > 16:
                picked = points.set_up(paragraph, 95 if coming == "vote" else 60)
            else:
                picked = points.key(paragraph, notation=coming == "statement" and not following)
                picked = picked or points.result(paragraph)
            if following and following[0].is_block and paragraph[-1].text.endswith(":"):
                picked.append(paragraph[-1])
            self.unspoken.append(paragraph)
            if shown := points.completed(paragraph, picked):
                self._points(paragraph, shown, list(map(joined, self.unspoken)))
                self.unspoken = []

    def _points(self, paragraph: list[Sentence], shown: list[Sentence], notes: list[str]) -> None:
        """A paragraph's points stay on one slide, or else fill several about equally."""
        runs: list[tuple[str, list[str]]] = []  # each title that it gives, and the points under it
        for point in points.grouped(paragraph, shown):
            if point[0].title or not runs:
                runs.append((point[0].title, []))
            said = [one for one in point if one.text != one.title]
            runs[-1][1].extend([plain(joined(said))] * bool(said))
        for title, items in runs:
            last = self.slides[-1] if self.slides else None
            follows = last and not title and last.kind == "points" and last.section == self.section
            if last and follows and _fits([*last.items, *items]):
                self._fill(last, items, notes)
                continue
            subject = title or (last.title if last and follows and last.named else "")
            for share in _shares(items):
                own = "" if title else titles.of_points(share)
                named = bool(subject and not own)
                self.slides.append(Slide("points", subject, self.section, named=named))
                self._fill(self.slides[-1], share, notes)

    def _fill(self, slide: Slide, items: list[str], notes: list[str]) -> None:
        slide.items += items
        slide.notes += notes
        if not slide.named:
            first = sum(one.section == self.section for one in self.slides) == 1
            slide.title = ("" if first else titles.of_points(slide.items)) or self.section

    def _box(self, label: re.Match[str], source: str) -> None:
        kind, body = label[2], checks.MARK.sub("", source[label.end() :])
        slide = Slide(kind.lower(), label[3] or kind, self.section)
        slide.anchor = markup.anchor_in(source) or ""
        prose = sentences.paragraphs(body)
        if kind == "Predict":
            question, *choices = re.split(r"^- ", body, flags=re.M)
            slide.kind, slide.lead, slide.items = "vote", question.strip(), choices
        elif kind == "Proof":
            self._proof(prose)
            return
        elif kind == "Caution":
            slide.notes += map(joined, prose)
            for paragraph in prose:
                shown = points.completed(paragraph, points.spoken(paragraph))
                slide.items += [plain(joined(one)) for one in points.grouped(paragraph, shown)]
        else:
            slide.label, slide.items = label[1], [joined(paragraph) for paragraph in prose]
            if kind in markup.STATEMENTS:
                slide.kind = "statement"
            elif effort := re.match(r"\*[^*]+\*", body):
                slide.lead = effort[0]
        self._add(slide)

    def _proof(self, prose: Sequence[Sequence[Sentence]]) -> None:
        """A sentence is a step, unless it is very short. A step that has a name starts with it."""
        stated = next((s for s in reversed(self.slides) if s.kind == "statement"), None)
        slide = self._add(Slide("proof", stated.title if stated else self.section, self.section))
        slide.label = f"Proof of {stated.label}" if stated and stated.anchor else "Proof"
        for paragraph in prose:
            slide.notes.append(joined(paragraph))
            for one in paragraph:
                last = slide.items[-1] if slide.items else ""
                if one is paragraph[0] and (part := sentences.RUN_IN.match(one.text)):
                    slide.items.append(f'<b class="part">{part[1]}.</b>')
                elif last.endswith("</b>") or (one is not paragraph[0] and length(last) < 7):
                    slide.items[-1] += ("\n\n" if one.is_block else " ") + one.text
                else:
                    slide.items.append(one.text)
        if slide.items:
            slide.items[-1] = slide.items[-1].replace(" ∎", "\xa0∎")

    def _algorithm(self, source: str) -> None:
        """The functions and classes of a cell that the chapter leaves open."""
        lines = source.splitlines()
        for node in ast.parse(source).body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                start = min(one.lineno for one in [node, *node.decorator_list])
                code = "\n".join(lines[start - 1 : node.end_lineno])
                last = self.slides[-1] if self.slides and not self.unspoken else None
                if last and last.kind == "code" and (last.lead + code).count("\n") < 13:
                    last.lead += f"\n\n{code}"
                    last.title += f", `{node.name}`"
                else:
                    slide = Slide("code", f"`{node.name}`", self.section, label="In code")
                    self._add(slide).lead = code

    def _exhibit(self, shown: Shown) -> Slide:
        slide = self._add(Slide(shown.kind.lower(), self.section, self.section, html=shown.html))
        slide.lead = markup.as_text(shown.alt)
        self.exhibits.append(slide)
        return slide

    def _caption(self, kind: str, number: str, text: str) -> None:
        slide = next((one for one in self.uncaptioned if one.kind == kind.lower()), None)
        if slide:
            self.uncaptioned.remove(slide)
        else:
            slide = self._exhibit(Shown(kind, "<p>This chapter was not run in this build.</p>"))
        slide.label, slide.anchor = f"{kind} {number}", markup.anchor_of(kind, number)
        caption = [one for paragraph in sentences.paragraphs(text) for one in paragraph]
        slide.notes.append(f"**{slide.label}.** {joined(caption)}")
        title, advice = self.outline.shown.get(slide.anchor, (caption[0].title, ""))
        slide.notes[:0] = [f"**Show.** {advice}"] * bool(advice)
        phrase, rest = titles.of_caption(caption)
        if title in ("", phrase):
            title, caption = phrase, rest
        slide.title = title or self.section
        slide.lead = plain(joined(points.completed(caption, points.spoken(caption))))


def _fits(items: Sequence[str]) -> bool:
    return len(items) <= _MOST and length(" ".join(items)) <= _FULL


def _shares(items: list[str]) -> list[list[str]]:
    """The fewest slides that hold them. One point is never divided."""
    for count in range(1, len(items)):
        size = ceil(len(items) / count)
        shares = [items[start : start + size] for start in range(0, len(items), size)]
        if all(len(share) == 1 or _fits(share) for share in shares):
            return shares
    return [[item] for item in items] or [[]]

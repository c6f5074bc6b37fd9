"""Which of a paragraph's sentences go on a slide. The author's marks overrule every rule."""

import re
from collections.abc import Sequence
from itertools import takewhile

from tools.site.slides.sentences import RUN_IN, Sentence, joined, length, plain

Paragraph = Sequence[Sentence]

_SLOGAN = re.compile(r"(?<!\*)\*[^*]{30,}\*(?!\*)")
_NOTATION = re.compile(r"\b(?:[Ll]et|[Ww]rite|[Cc]all|[Dd]efine) (?:\w+ ){0,3}\$")
_POINTS_AT = re.compile(r"\b(Figure|Table) \d+\.\d+(?![\d)])")
_LEANS_BACK = re.compile(
    r"(?:This|That|These|Those|It|Its|They|Their|Such|So|Then|But|And|Yet|Both|Neither|Nor|Hence"
    r"|There it|The (?:second|third|others?|last|same|rest)|"
    r"(?:\w+,? ){1,5}(?:they|them|these|it|then))\b"
)
_QUALIFIES = re.compile(r"(?:But|Yet)\b")
# What is said to a reader of the page, and not to a class.
_FOR_READERS = re.compile(
    r"\(.*\)$|.*\b(?:[Tt]he library|[Tt]h(?:e|is) book|Press play|Move the slider"
    r"|Exercise \d|the cell|shipped|python -m|may be skipped)\b",
    re.S,
)
_TERSE, _POINT = 9, 40  # words: of a sentence that cannot stand alone, and of a point


def spoken(paragraph: Paragraph) -> list[Sentence]:
    """Less its asides, unless they define or display something."""
    return [
        one
        for one in paragraph
        if one.is_block or one.displays or one.terms or not _FOR_READERS.match(one.text)
    ]


def opening(paragraph: Paragraph, words: int) -> list[Sentence]:
    """The first sentence, and as many more as fit in that many words."""
    return [one for i, one in enumerate(paragraph) if not i or _words(paragraph[: i + 1]) <= words]


def key(paragraph: Paragraph, *, notation: bool = False) -> list[Sentence]:
    """What defines a term or a symbol, displays a formula or is set apart.

    Any symbol may be needed by a displayed formula after it, or by the statement that the
    paragraph leads up to, if it is all ``notation``.
    """
    displays = [i for i, one in enumerate(paragraph) if one.displays]
    needed = paragraph if notation else paragraph[: max(displays, default=0)]
    said, found = spoken(paragraph), []
    for i, one in enumerate(said):
        set_apart = one.is_block or one.displays or _SLOGAN.search(one.prose)
        symbols = _NOTATION.search(one.text) or (one in needed and "$" in one.text)
        if (one.terms or set_apart or symbols) and not one.text.startswith("("):
            heading = bool(one.terms and RUN_IN.match(one.text))
            terse = length(one.text) < _TERSE and not heading  # "The result is a **kernel**."
            found += said[max(min(_antecedent(said, i), i - terse), 0) : i + heading + 1]
    return [one for one in said if one in found]


def set_up(paragraph: Paragraph, words: int) -> list[Sentence]:
    """Of the paragraph before an experiment: its key sentences, and its opening too."""
    told = list(takewhile(lambda one: not _POINTS_AT.search(one.text), spoken(paragraph)))
    room = words - length(joined(key(paragraph)))
    return [*key(paragraph), *opening(told, room) * (room > 15)]


def finding(paragraph: Paragraph, words: int) -> list[Sentence]:
    """Its opening, in about that many words, up to a checked sentence.

    Nothing is skipped after the start, so that no sentence loses what it refers to.
    """
    said = spoken(paragraph)
    checked = [i for i, one in enumerate(said) if one.checked]
    if not checked:
        return opening(said, 28)
    far = _words(said[: checked[0] + 1]) > words + 8
    start = _antecedent(said, checked[0]) if far else 0
    end = max(i for i in checked if i == checked[0] or _words(said[start : i + 1]) <= words)
    bare = end == checked[0] and _words(said[start : end + 1]) < _TERSE  # it needs its reason
    return said[start : end + 1 + bare]


def result(paragraph: Paragraph) -> list[Sentence]:
    """A checked finding, if it can be understood with no figure or table above it."""
    found = finding(paragraph, 56) if any(one.checked for one in paragraph) else []
    return found if found and found[0] is paragraph[0] and not leans_back(found[0]) else []


def completed(paragraph: Paragraph, picked: Paragraph) -> list[Sentence]:
    """With the question that a sentence answers, and a "But" that qualifies it."""
    shown = [one in picked if one.wanted is None else one.wanted for one in paragraph]
    free = [one for one in spoken(paragraph) if one.wanted is None]
    for i, one in enumerate(paragraph):
        asks = one.text.endswith("?") and any(shown[i + 1 : i + 2])
        qualifies = i > 0 and shown[i - 1] and _QUALIFIES.match(one.text)
        shown[i] |= one in free and bool(asks or qualifies)
    return [one for one, show in zip(paragraph, shown, strict=True) if show]


def grouped(paragraph: Paragraph, shown: Paragraph) -> list[list[Sentence]]:
    """A point is a sentence, and those right after it that cannot stand without it."""
    found: list[list[Sentence]] = []
    for before, one in zip([None, *paragraph], paragraph, strict=False):
        if one not in shown:
            continue
        if before in shown and not one.title and _carries_on(found[-1], one):
            found[-1].append(one)
        else:
            found.append([one])
    return found


def _carries_on(point: Paragraph, one: Sentence) -> bool:
    if RUN_IN.match(point[-1].text):
        return True
    needs = leans_back(one) or min(_words(point), _words([one])) < _TERSE
    return needs and not point[-1].displays and _words([*point, one]) <= _POINT


def _words(sentences: Paragraph) -> int:
    return length(plain(joined(sentences)))


def leans_back(one: Sentence) -> bool:
    return bool(_LEANS_BACK.match(one.text))


def _antecedent(paragraph: Paragraph, i: int) -> int:
    """Where to start, so that a "This" or a "So" has something to refer to."""
    start = i
    while start > max(0, i - 2) and leans_back(paragraph[start]):
        start -= 1
        if length(joined(paragraph[start : i + 1])) > 32:
            break
    return start

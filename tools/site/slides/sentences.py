"""A cell's prose as sentences, with the marks that follow them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tools.chapters import BookError
from tools.site import checks

# After a sentence: put it on a slide, start a slide of this title with it, or keep it off.
MARK = re.compile(r"<!-- (?:(no) slide|slide(?:: (.+?))?) -->", re.S)
_ANY_MARK = re.compile(r"\s*<!--.*?-->", re.S)
# While a cell is divided, each of these stands as one character, so no full stop in it counts.
_WHOLE = re.compile(r"```.*?```|\$\$.*?\$\$|\$[^$]*\$|`[^`]*`|\[[^\]]*\]\([^)]*\)", re.S)
_FIRST_MASK, _FIRST_MARK = 0xE000, 0xF000
_MASK = re.compile("[\ue000-\uf8ff]")
_END = re.compile(r'(?<!i\.i\.d)(?<! al)[.?!][*)"]*[\uf000-\uf8ff]*(?=\s+[^a-z\s∎])')
_CLOSED = re.compile(r"\.\s*(\\end\{\w+\}\s*)*\$\$$")  # a displayed formula that ends a sentence
_BLOCK = re.compile(r"[-|>] |\||\d+\. ")
RUN_IN = re.compile(r"\*\*?([^*]+?)\.\*\*?$")  # a paragraph's own heading: "*Step 1: swap.*"
_TERM = re.compile(r"\*\*(.+?)\*\*")
_ASIDE = re.compile(
    r"\s\((?:see )?(?:(?:Figure|Table|Exercise)s? [\d.]+(?: and [\d.]+)?"
    r"|(?:\[[^\]]*\]\(references\.md[^)]*\)[;,]? ?)+)\)"
)


@dataclass(frozen=True, eq=False)
class Sentence:
    """With any formula that it displays. A list, a table or a quotation counts as one."""

    text: str
    checked: bool = False
    wanted: bool | None = None  # on a slide, if the author has said
    title: str = ""  # of a slide that it starts

    @property
    def terms(self) -> list[str]:
        return _TERM.findall(self.text)

    @property
    def prose(self) -> str:
        """Without its formulas, code and links."""
        return _WHOLE.sub("", self.text)

    @property
    def is_block(self) -> bool:
        return bool(_BLOCK.match(self.text))

    @property
    def displays(self) -> bool:
        return "$$" in self.text


def paragraphs(source: str) -> list[list[Sentence]]:
    hidden: dict[str, str] = {}

    def mask(pattern: re.Pattern[str], first: int, text: str) -> str:
        def one(found: re.Match[str]) -> str:
            hidden[letter := chr(first + len(hidden))] = found[0]
            return letter

        return pattern.sub(one, text)

    def unmask(text: str) -> str:
        return _MASK.sub(lambda one: hidden[one[0]], text)

    found: list[list[str]] = []
    masked = mask(_WHOLE, _FIRST_MASK, mask(_ANY_MARK, _FIRST_MARK, source))
    for block in re.split(r"\n\s*\n", masked.strip()):
        if not block or unmask(block).startswith("```"):
            continue
        before = unmask(found[-1][-1]) if found else ""
        pieces = [block] if _BLOCK.match(block) else _divided(block)
        if found and unmask(block).startswith("$$"):
            found[-1][-1] += f"\n\n{block}"
        elif before.endswith("$$") and not (_BLOCK.match(block) or RUN_IN.match(pieces[0])):
            if not _CLOSED.search(before) or pieces[0] == "∎":
                found[-1][-1] += f"\n\n{pieces.pop(0)}"
            found[-1] += pieces
        else:
            found.append(pieces)
    return [[_sentence(unmask(text)) for text in one] for one in found]


def _sentence(source: str) -> Sentence:
    mark = MARK.search(source)
    if odd := re.search(r"<!--[^>:]*slide.*?-->", MARK.sub("", source), re.I | re.S):
        raise BookError(
            f"{odd[0]} is no mark: write <!-- slide -->, <!-- slide: A title --> or "
            "<!-- no slide -->"
        )
    wanted, title = (not mark[1], mark[2] or "") if mark else (None, "")
    return Sentence(_ANY_MARK.sub("", source), bool(checks.MARK.search(source)), wanted, title)


def _divided(paragraph: str) -> list[str]:
    """At each full stop that is outside brackets and emphasis."""
    pieces, start = [], 0
    for end in _END.finditer(paragraph):
        piece = paragraph[start : end.end()]
        marks = re.findall(r"\*\*|\*", piece)
        closed = not marks.count("*") % 2 and not marks.count("**") % 2
        if closed and piece.count("(") == piece.count(")"):
            pieces.append(piece.strip())
            start = end.end()
    return [*pieces, paragraph[start:].strip()]


def length(text: str) -> int:
    """About the room that it takes, in words."""
    text = re.sub(r"\$\$.*?\$\$", " word" * 18, text, flags=re.S)
    return len(re.sub(r"\$[^$]*\$", "a formula", text).split())


def plain(text: str) -> str:
    """Without the brackets that only point to a figure or cite a paper."""
    return _ASIDE.sub("", text)


def joined(sentences: Sequence[Sentence]) -> str:
    text = ""
    for one in sentences:
        text += ("\n\n" if text.endswith("$$") else " ") + one.text
    return text.strip()

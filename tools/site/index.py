"""What the printed book's index lists: the glossary's terms, and those in ``print/index.toml``.

This reads only the sources. ``print/index.js`` finds each place in the joined pages.
"""

import collections
import functools
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tools import chapters
from tools.chapters import BookError
from tools.site import markup

LIST = Path(__file__).with_name("print") / "index.toml"
GLOSSARY = "glossary"
UNDER = " > "
_STATEMENT = f"(?:{'|'.join(markup.STATEMENTS)})"


@dataclass(frozen=True)
class Place:
    page: str
    kind: str  # "bold", "words" or "heading"
    text: str
    note: str = ""


@dataclass
class Entry:
    places: list[Place] = field(default_factory=list)
    see: str = ""


def _words(text: str) -> str:
    return re.sub(r"\W+", " ", re.sub("[’'.]", "", text.lower())).strip()


@functools.cache
def key(text: str) -> str:
    """The same for a term in either case or number, and with any hyphens or article."""
    return re.sub("^(?:the|an?) |s$", "", re.sub("ies$", "y", _words(text)))


class _Page:
    """The places that a chapter offers."""

    def __init__(self, chapter: chapters.Chapter) -> None:
        cells = [one["source"] for one in chapter.read()["cells"] if one["cell_type"] == "markdown"]
        text = "\n".join(one for one in cells if not one.startswith("**In this chapter"))
        self.name = chapter.name
        self.headings = re.findall(r"^#{2,} (.*)", text, re.M)
        self.prose = " ".join(re.sub(r"^[#|].*|<!--.*?-->", "", text, flags=re.M).split())
        self.bold = re.findall(r"\*\*(.+?)\*\*", self.prose)

    def statements(self) -> Iterator[tuple[str, str, Place]]:
        """The number and the title of each."""
        for bold in self.bold:
            if found := re.fullmatch(rf"({_STATEMENT}( [\d.]+)?) \((.+)\)\.", bold):
                note = found[1] if found[2] and not bold.startswith("Definition") else ""
                yield found[1], found[3], Place(self.name, "bold", bold, note)

    def in_bold(self, term: str) -> Place | None:
        """A bold word that ends in a stop only opens a paragraph, so it comes second."""
        same = [one for one in self.bold if key(re.sub(r" \([A-Z]+\)$", "", one)) == key(term)]
        same.sort(key=lambda one: one.endswith((".", ":")))
        return Place(self.name, "bold", same[0]) if same else None

    def in_prose(self, term: str) -> Place | None:
        found = re.search(rf"(?<![\w-]){re.escape(term)}", self.prose, re.I)
        return Place(self.name, "words", term) if found else None

    def section(self, heading: str) -> Place | None:
        return Place(self.name, "heading", heading) if heading in self.headings else None


class _Book:
    def __init__(self, root: Path) -> None:
        self.pages = {str(one.number): _Page(one) for one in chapters.find(root)}
        self.pages["primer"] = _Page(chapters.every(root, "primer")[0])
        self.statements = [one for page in self.pages.values() for one in page.statements()]
        self.numbered = {number: place for number, _, place in self.statements}
        prose = " ".join(page.prose for page in self.pages.values())
        self.uses = collections.Counter(re.findall(r"(?<=[a-z,] )\w+", prose))

    def find(self, where: str) -> Place | None:
        """A place as the list writes it."""
        name, _, words = where.partition(": ")
        if name not in self.pages:
            return self.numbered.get(where)
        if words.startswith("§ "):
            return self.pages[name].section(words.removeprefix("§ "))
        return self.pages[name].in_bold(words) or self.pages[name].in_prose(words)

    def places_of(self, term: str, heading: str, definition: str) -> list[Place]:
        """Results of that name, and its place in each chapter to which its definition points."""
        found = [place for _, title, place in self.statements if key(title) == key(heading)]
        definition = definition.partition(" In [Chapter")[0]  # which brings in another sense
        for link, cited, number in re.findall(
            rf"\]\((\d+|primer)|({_STATEMENT} (\d+)\.\d+)", definition
        ):
            page = self.pages[link.lstrip("0") or number]
            bold = page.in_bold(heading) or page.in_bold(term)
            place = bold or self.numbered.get(cited) or page.in_prose(term)
            if place and not any(one.page == page.name for one in found):
                found.append(place)
        return found

    def cased(self, term: str) -> str:
        """It loses its first capital, unless it looks like a name or the prose treats it as one."""
        word = re.split(r"\W", term)[0]
        like_a_name = re.match(r"\w+(?:'s|–|[- ]?[A-Z\d])", term)
        common = not like_a_name and self.uses[word.lower()] >= self.uses[word]
        return (term[0].lower() + term[1:] if common else term).replace("'", "’")


def _order(heading: str) -> list[str]:
    """Word by word, where a subentry's opening preposition does not count."""
    small = r"^(?:(?:an?|and|as|between|by|for|in|of|the|with|without) )*"
    term, *under = heading.split(UNDER)
    return [_words(term), *(_words(re.sub(small, "", one)) for one in under)]


def entries(root: Path) -> dict[str, Entry]:
    """Under their headings, in the order of the index."""
    book, listed = _Book(root), tomllib.loads(LIST.read_text(encoding="utf-8"))
    index: dict[str, Entry] = collections.defaultdict(Entry)
    renamed, see = listed["renamed"], listed["see"]
    glossary = (root / "book" / f"{GLOSSARY}.md").read_text(encoding="utf-8")
    for bold, terms, others, definition in re.findall(
        r"^\*\*((.+?)(?: \((.*?)\))?\.)\*\*(.*)", glossary, re.M
    ):
        for term in terms.split(", "):
            heading = renamed.pop(term, None) or book.cased(term)
            index[heading].places += book.places_of(term, heading, definition)
            index[heading].places.append(Place(GLOSSARY, "bold", bold))
        for other in filter(None, others.replace("'", "’").split(", ")):
            if key(other) not in map(key, see) and f" {key(other)} " not in f" {key(heading)} ":
                see.setdefault(other, heading)
    if renamed:
        raise BookError(f"{LIST.name} renames {min(renamed)!r}, which is not in the glossary")
    for heading, places in listed["places"].items():
        for where in places:
            if not (place := book.find(where)):
                raise BookError(f"{LIST.name} puts {heading!r} at {where!r}, which is not there")
            own = index[heading].places  # where a first use is only a guess, the list wins
            guessed = [one for one in own if (one.page, one.kind) == (place.page, "words")]
            own[:] = [*(one for one in own if one not in (place, *guessed)), place]
    for other, heading in see.items():
        if heading not in index:
            raise BookError(f"{LIST.name} says to see {heading!r}, which is not in the index")
        index.setdefault(other, Entry(see=heading))
    for heading in list(index):
        index.setdefault(heading.partition(UNDER)[0], Entry())
    return {heading: index[heading] for heading in sorted(index, key=_order)}

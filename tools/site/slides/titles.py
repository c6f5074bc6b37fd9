"""A slide's title, where the author has given it none."""

import re
from collections.abc import Sequence

from tools.site.slides.sentences import Sentence, length

_LETTERS = 70
_TRAILS = re.compile(r"[:;]|, (?:with|over|by|for|beside|as|against|on|from|at|and (?:the|its))\b")
_NO_TITLE = re.compile(
    r"Each|Every|Here|Both|The (same|first|second|top|left|dots?|green|dashed)\b|A sketch|On the"
    r"|.*\b(is|are|was|were|has|have|shows?)\b"
)


def of_caption(caption: Sequence[Sentence]) -> tuple[str, list[Sentence]]:
    """Its opening, if that is a short phrase, and what is then left of it."""
    first = caption[0].text.removesuffix(".").replace("**", "")
    clause = re.split(r"[,:;] (?![^$]*\$(?:[^$]*\$[^$]*\$)*[^$]*$)", first)[0]
    if _is_a_phrase(first):
        return first, list(caption[1:])
    if _is_a_phrase(clause) and length(clause) > 3 and _TRAILS.match(first, len(clause)):
        return clause, [Sentence(f"… {first[len(clause) + 2 :]}."), *caption[1:]]
    return "", list(caption)


def of_points(items: Sequence[str]) -> str:
    """The first terms that they define. A synonym, after "or", is left out."""
    prose = [item for item in items if not Sentence(item).is_block]  # whose bold words are labels
    text = re.sub(r",? or (an? |the )?\*\*.+?\*\*", "", " ".join(prose))
    terms = [term for term in Sentence(text).terms if term[-1] not in ".,:?"]
    while len(terms) > 3 or len(", ".join(terms)) > _LETTERS - 4:
        terms.pop()
    title = " · ".join(terms)
    if " " not in title:  # one word, often an adjective, names too little
        return ""
    return title if re.match(r"kl\b|\w-", title) else title[:1].upper() + title[1:]


def _is_a_phrase(words: str) -> bool:
    return len(re.sub(r"\$[^$]*\$", "xx", words)) <= _LETTERS and not _NO_TITLE.match(words)

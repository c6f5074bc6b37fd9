"""What a slide holds."""

from dataclasses import dataclass, field


@dataclass(eq=False)
class Slide:
    """Its words are Markdown. ``before`` and ``after`` are remarks around what it mainly shows."""

    kind: str
    title: str
    section: str
    items: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    label: str = ""  # such as "Theorem 1.3"
    anchor: str = ""  # its place in the chapter
    lead: str = ""  # a caption, or a question
    html: str = ""
    before: str = ""
    after: list[str] = field(default_factory=list)
    named: bool = False  # whether the author gave it its title
    right: int | None = None  # which item answers the question

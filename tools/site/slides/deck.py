"""A chapter's slides, arranged as lectures."""

from collections.abc import Sequence

from tools.chapters import BookError, Json
from tools.site import markup
from tools.site.slides import points, reader
from tools.site.slides.outline import FILE, LECTURES, Outline, Vote
from tools.site.slides.sentences import Sentence, length
from tools.site.slides.slide import Slide

_CLOSING = ("Exercises", "Summary")
_TAKE_REMARKS = ("points", "statement", "proof", "vote", "figure", "table", "code", "printed")
_THIN = 38  # words


def lectures(cells: Sequence[Json], name: str, outline: Outline) -> list[list[Slide]]:
    """Each lecture's slides, from cells that hold their outputs."""
    whole = reader.read(cells[1:], name, outline)
    slides = _without_thin([slide for slide in whole if slide.section not in _CLOSING])
    _answer(slides, outline.votes, name)
    found: list[list[Slide]] = [[] for _ in LECTURES]
    lecture = 1
    for before, slide in zip([None, *slides], slides, strict=False):
        if not before or before.section != slide.section:  # an unnamed section follows the last
            planned = [point for point in outline.points if slide.section in point.sections]
            lecture = planned[0].lecture if planned else lecture
            slide.notes[:0] = [f"**Outline.** {point.text}" for point in planned]
        found[lecture - 1].append(slide)
    found = [one for one in found if one] or [[]]
    found[-1] += _ending(whole, outline)
    title, _, subtitle = cells[0]["source"].removeprefix("# ").partition("\n")
    for number, one in enumerate(found, 1):
        plan = "\n".join(f"1. {p.text}" for p in outline.points if p.lecture == number)
        cover = Slide("cover", title, "", notes=[outline.aim, plan], lead=subtitle.strip())
        cover.label, cover.anchor = LECTURES[number - 1], f"lecture-{number}"
        one[:0] = [cover, *_recalled(found[0] if number > 1 else [])]
    return found


def _answer(slides: list[Slide], answers: Sequence[Vote], name: str) -> None:
    """Tell the speaker each vote's answer, and the class too once it has seen the evidence."""
    votes = [slide for slide in slides if slide.kind == "vote"]
    if answers and len(answers) != len(votes):
        raise BookError(f"{FILE.name}: {name} has {len(votes)} votes, and not {len(answers)}")
    for vote, answer in zip(votes, answers, strict=False):
        choices = [choice.strip().removesuffix(".") for choice in vote.items]
        if answer.choice not in choices:
            raise BookError(f"{FILE.name}: {answer.choice!r} is not among {name}'s {choices}")
        asked, right = slides.index(vote), choices.index(answer.choice)
        later = [
            i for i, one in enumerate(slides) if i > asked and answer.anchor in ("", one.anchor)
        ]
        if not later:
            raise BookError(
                f"{FILE.name}: {answer.anchor} does not follow the vote {answer.topic!r}"
            )
        evidence = slides[later[0]]
        vote.label, vote.title = "Predict", answer.topic
        told = f"**Answer: {'ABCDEFGH'[right]}.** {answer.choice}. {answer.reason}"
        vote.notes[:0] = [told, f"The class is told after {evidence.label or 'the next slide'}."]
        shown = Slide("answer", answer.topic, evidence.section, vote.items, [told], "Answer")
        shown.lead, shown.right, shown.after = vote.lead, right, [answer.reason]
        slides.insert(later[0] + 1, shown)


def _without_thin(slides: Sequence[Slide]) -> list[Slide]:
    """A sentence or two are too few for a slide. They join one of its neighbours in the section."""
    kept: list[Slide] = []
    for slide, coming in zip(slides, [*slides[1:], None], strict=False):
        last = kept[-1] if kept and kept[-1].section == slide.section else None
        coming = coming if coming and coming.section == slide.section else None
        lists = [one for one in (last, coming) if one and one.kind == "points"]
        divided = any(one.notes[-1:] == slide.notes[-1:] for one in lists)  # from one paragraph
        if divided or not _is_thin(slide):
            kept.append(slide)
        elif last and not slide.named and _looks_back(slide, last, coming):
            (last.items if last.kind == "points" else last.after).extend(slide.items)
            last.notes += slide.notes
        elif coming and _leads_in(slide, coming):
            if coming.kind == "points" and not _starts_a_list(coming):
                coming.items[:0] = slide.items
            else:
                coming.before = "\n\n".join(slide.items)
            coming.notes[:0] = slide.notes
            if coming.kind in ("points", "printed") and (slide.named or not last):
                coming.title = slide.title
        else:
            kept.append(slide)
    return kept


def _is_thin(slide: Slide) -> bool:
    set_apart = any(one.is_block or one.displays for one in map(Sentence, slide.items))
    return slide.kind == "points" and length(" ".join(slide.items)) <= _THIN and not set_apart


def _looks_back(remark: Slide, last: Slide, coming: Slide | None) -> bool:
    if last.kind not in _TAKE_REMARKS or last.kind == "vote":
        return False  # under a vote it would be the answer
    if not coming:
        return True
    if coming.anchor in markup.mentions(remark.notes[-1]) or _starts_a_list(coming):
        return False
    if last.kind in ("statement", "proof"):
        leans = points.leans_back(Sentence(remark.items[0]))
        return leans or coming.kind not in ("statement", "vote")
    return last.kind == "points" or bool(set(remark.notes) & set(last.notes))


def _leads_in(remark: Slide, coming: Slide) -> bool:
    if coming.kind == "points":
        return not coming.named or coming.title == remark.title
    has_room = coming.kind in _TAKE_REMARKS and "gb-widget" not in coming.html
    return has_room and (not remark.named or coming.kind == "printed")


def _starts_a_list(slide: Slide) -> bool:
    return slide.kind == "points" and any(Sentence(one).is_block for one in slide.items[:1])


def _recalled(slides: Sequence[Slide]) -> list[Slide]:
    """The last lecture's statements, or else its sections."""
    stated = [f"{s.label}: {s.title}" for s in slides if s.kind == "statement" and s.anchor]
    sections = list(dict.fromkeys(slide.section for slide in slides if slide.section))
    items = stated if len(stated) > 2 else sections
    return [Slide("list", "Last time", "", items)] if items else []


def _ending(slides: Sequence[Slide], outline: Outline) -> list[Slide]:
    """Misconceptions, the summary, and the exercises: in full, those that the outline names."""
    wrong = [
        Slide("misconception", "What is wrong with this?", "", lead=f"“{claim}”", after=[answer])
        for claim, answer in outline.misconceptions
    ]
    exercises = [slide for slide in slides if slide.kind == "exercise"]
    named = {anchor for point in outline.points for anchor in markup.mentions(point.text)}
    listed = [f"{one.label}: {one.title}. {one.lead}".replace("?. ", "? ") for one in exercises]
    return [
        *wrong,
        *(slide for slide in slides if slide.section == "Summary"),
        *(one for one in exercises if one.anchor in named),
        *[Slide("list", "Exercises", "Exercises", listed)] * bool(listed),
    ]

"""What goes on a slide, and the links of the lecture outlines. tests/browser has how they look."""

import re
import shutil

import pytest

from tools import chapters
from tools.chapters import ROOT, BookError
from tools.site import markup, prose
from tools.site.slides import deck, folder, outline, render, sentences

CHAPTERS = chapters.find()
OUTLINES = outline.read(ROOT)
TABLE = "| n | risk |\n| -: | -: |\n| 1 | 0.5 |\n"
VOTE = "**Predict.** Which?\n\n- Heads.\n- Tails."
LONG = (
    "The rest of this is long enough that it could never be taken for a short remark"
    + " at all" * 12
)


def printing(text):
    cell = {"cell_type": "code", "source": "", "metadata": {"tags": ["folded"]}}
    return cell | {"outputs": [{"name": "stdout", "text": text}]}


def slides_of(*sources, plan=None):
    """A source that ends its last line, as TABLE does, stands for a cell that prints it."""
    cells = [
        printing(one) if one.endswith("\n") else markup.markdown(one)
        for one in ("# 1. Small", *sources)
    ]
    return deck.lectures(cells, "01-small", plan or outline.Outline())


def face(slide):
    return " ".join([slide.title, slide.before, slide.lead, *slide.items, *slide.after])


def words(text):
    return re.sub(r"<!--.*?-->|<.?b\b.*?>|[\s*]", "", text, flags=re.S)


def test_sentences_end_only_at_their_own_full_stops():
    text = (
        "An i.i.d. $S$ has $0.5$. See [A et al. (2017)](references.md#a).<!-- check: x --> "
        "*One. Two.* Then\n\n$$\nx=1,\n\ny=2,\n$$\n\nwhere $x$ is large. So\n\n$$z.$$\n\nDone."
    )
    [found] = sentences.paragraphs(text)
    assert [one.text[:5] for one in found] == [
        "An i.",
        "See [",
        "*One.",
        "Then\n",
        "So\n\n$",
        "Done.",
    ]
    assert [one.checked for one in found] == [False, True, False, False, False, False]
    assert found[3].text.endswith("where $x$ is large.")


def test_a_term_comes_with_what_it_refers_to_and_the_rest_is_left_to_the_notes():
    text = (
        "## Priors\n\nSome history comes first, and it is long. Give each hypothesis a weight. "
        "This is the **prior**. It need not be a belief."
    )
    [[_, slide]] = slides_of(text)
    assert slide.items == ["Give each hypothesis a weight. This is the **prior**."]
    assert "Some history" in slide.notes[0] and "a belief" in slide.notes[0]


def test_a_table_is_named_by_its_caption_and_followed_by_what_was_checked():
    caption = "**Table 1.1.** The risk of a coin. Lower is better."
    found = "It is one half (Table 1.1).<!-- check: half --> A coin is fair. Nobody is surprised."
    [[_, slide]] = slides_of("## Coins", TABLE, caption, found)
    assert (slide.title, slide.lead) == ("The risk of a coin", "Lower is better.")
    assert slide.after == ["It is one half. A coin is fair."] and "0.5" in slide.html


def test_a_short_answer_does_not_move_up_to_its_vote():
    [[_, asked, answer]] = slides_of("## Coins", VOTE, "It lands on the **edge**.")
    assert asked.items == ["Heads.\n", "Tails."] and "edge" not in face(asked)
    assert "edge" in face(answer)


def test_a_sentence_keeps_the_question_that_it_answers_and_the_but_that_qualifies_it():
    text = (
        "## Risk\n\nSome history. How low can it go? The least is the **Bayes risk** of the "
        "world that we are in. But nobody knows it. Yet we can bound it. More history."
    )
    [[_, slide]] = slides_of(text)
    assert " ".join(slide.items) == text[text.index("How") : text.index(" More")]


def test_the_authors_marks_overrule_the_rules_and_show_nowhere():
    text = (
        "## Risk\n\nIt is simulated.<!-- slide --> Of the many words that might be chosen here, "
        "one is the **aside**.<!-- no slide --> But so what?\n\n"
        f"{LONG}.<!-- slide: Is it e.g. Theorem 1.1? Yes --><!-- check: x --> Not this."
    )
    [[_, first, second]] = slides_of(text)
    assert first.items == ["It is simulated."] and "aside" in first.notes[0]
    assert (second.title, second.items) == ("Is it e.g. Theorem 1.1? Yes", [f"{LONG}."])
    assert "<!--" not in " ".join([*first.notes, *second.notes])


@pytest.mark.parametrize("mark", ["<!-- slides -->", "<!--slide-->", "<!-- No slide -->"])
def test_a_misspelt_mark_fails_the_build(mark):
    with pytest.raises(BookError, match="is no mark"):
        slides_of(f"## Risk\n\nWords.{mark}")


def test_a_caption_and_a_caution_are_whole_but_for_their_asides():
    caption = (
        f"**Table 1.1.** Each row is a coin.<!-- slide: Coins --> {LONG}. The data is simulated. "
        "It is made by `python -m tools.data.coins`."
    )
    caution = f"**Caution.** {LONG}. {LONG}. It is only an example."
    [[_, table, warned]] = slides_of("## Tosses", TABLE, caption, caution)
    assert (table.title, table.lead[-22:]) == ("Coins", "The data is simulated.")
    assert warned.items[-1].endswith("It is only an example.")


def test_a_finding_stays_with_the_table_that_it_follows():
    first, second, third = (f"**Table 1.{n}.** Coins." for n in (1, 2, 3))
    prose = "Table 1.2 is level.\n\nSo is its mean.<!-- slide --><!-- check: x -->"
    last = "It is lower than in Table 1.2.<!-- check: y -->"
    [[_, *tables]] = slides_of("## A", TABLE, first, TABLE, second, prose, TABLE, third, last)
    assert [one.after for one in tables] == [
        [],
        ["Table 1.2 is level.", "So is its mean."],
        ["It is lower than in Table 1.2."],
    ]


def test_a_remark_on_a_theorem_is_not_set_above_the_next():
    one, two = (f"**Theorem 1.{n} (A).** It holds." for n in (1, 2))
    [[_, first, second]] = slides_of("## A", one, "But only on average.<!-- slide -->", two)
    assert (first.after, second.before) == (["But only on average."], "")
    [[_, first, second]] = slides_of("## A", one, "Let $n$ be the size of the sample.", two)
    assert (first.after, second.before) == ([], "Let $n$ be the size of the sample.")


def test_a_paragraph_is_divided_evenly_and_keeps_its_title():
    said = [f"Point {n} is one of six that have about ten words.<!-- slide -->" for n in range(6)]
    said[0] = said[0].replace("slide", "slide: Six")
    [[_, *slides]] = slides_of("## A\n\n" + " ".join(said))
    assert [(one.title, len(one.items)) for one in slides] == [("Six", 3), ("Six", 3)]


def test_a_printed_account_has_a_slide_and_what_follows_the_summary_has_none():
    summary = "## Summary\n\n- One.\n\nThe library **resets the weights** that it is given."
    [[_, *slides]] = slides_of("## A", "Risk ≤ 0.4\n  0.1  error\n", "Done.\n", summary)
    assert [one.kind for one in slides] == ["printed", "summary"]
    assert "Done." in slides[0].notes[-1] and "resets" in slides[1].notes[-1]


def voted(*votes):
    caption = "**Table 1.1.** Coins."
    return slides_of(
        "## A", VOTE, "A warning.\n", TABLE, caption, plan=outline.Outline(votes=votes)
    )


def test_the_speaker_knows_the_answer_first_and_the_class_after_the_evidence():
    [[_, vote, table, answer]] = voted(outline.Vote("A toss", "Tails", "table-1-1", "It is bent."))
    assert vote.notes[0] == "**Answer: B.** Tails. It is bent." and table.label == "Table 1.1"
    drawn = render.Renderer("01-small", {"table-1-1": "01-small"}, [])
    asked, told = (drawn.slide(one).split("<aside")[0] for one in (vote, answer))
    assert "right" not in asked.lower() and "bent" not in asked
    assert re.findall(r'<li class="right">.*?<p>(.*?)</p>', told) == ["Tails."] and "bent" in told


def test_a_vote_that_no_table_settles_is_answered_after_what_is_printed():
    [slides] = voted(outline.Vote("A toss", "Tails", "", "It is bent."))
    assert [one.kind for one in slides[1:]] == ["vote", "printed", "answer", "table"]


@pytest.mark.parametrize(
    ("votes", "message"),
    [
        ([("Edge", "table-1-1")], "'Edge' is not among"),
        ([("Tails", "table-1-2")], "table-1-2 does not follow"),
        ([("Tails", "table-1-1")] * 2, "has 1 votes, and not 2"),
    ],
)
def test_an_answer_that_does_not_fit_its_vote_fails_the_build(votes, message):
    with pytest.raises(BookError, match=message):
        voted(*(outline.Vote("A toss", *vote, "So.") for vote in votes))


@pytest.mark.parametrize(
    ("rows", "line"),
    [
        (r"a&=b,\\ c&=d.", r"a=b, \qquad c=d."),
        (r"&a\\ &\qquad\le b\\ &+c", r"a \le b +c"),
        (r"a&=b\\ c&\le d", r"a=b \qquad c\le d"),
    ],
)
def test_a_formula_broken_for_a_phone_is_joined_without_changing_its_sense(rows, line):
    assert render.on_one_line(rf"\begin{{aligned}}{rows}\end{{aligned}}") == line


@pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda chapter: chapter.name)
def test_a_deck_has_all_that_its_chapter_states_proves_shows_and_asks(chapter):
    cells, plan = chapter.read()["cells"], OUTLINES[chapter.name]
    lectures = deck.lectures(cells, chapter.name, plan)
    assert [lecture[0].anchor for lecture in lectures] == ["lecture-1", "lecture-2"]
    assert min(map(len, lectures)) > 10
    slides = [slide for lecture in lectures for slide in lecture]
    whole = {words("".join(s.items)) for s in slides if s.kind in ("statement", "proof")}
    texts = [cell["source"] for cell in cells if cell["cell_type"] == "markdown"]
    texts = texts[: next(i for i, text in enumerate(texts) if text.startswith("## Exercises"))]
    for text in texts:
        if stated := re.match(r"\*\*(Proof|Def|Theorem|Lemma|Corollary|Proposition).*?\*\*", text):
            assert words(text[stated.end() :]) in whole
    assert {markup.anchor_in(text) for text in texts} - {None} <= {s.anchor for s in slides}
    assert sum(s.kind == "vote" for s in slides) == sum(t.startswith("**Predict") for t in texts)
    polls = [s.kind for s in slides if s.kind in ("vote", "answer")]
    assert polls == ["vote", "answer"] * len(plan.votes)
    assert len(plan.misconceptions) > 2


@pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda chapter: chapter.name)
def test_nothing_that_follows_a_vote_in_its_section_is_shown_before_it(chapter):
    cells = chapter.read()["cells"]
    lectures = deck.lectures(cells, chapter.name, OUTLINES[chapter.name])
    slides = [slide for lecture in lectures for slide in lecture]
    texts = [cell["source"] for cell in cells if cell["cell_type"] == "markdown"]
    for i, vote in enumerate(slides):
        if vote.kind == "vote":
            at = next(k for k, text in enumerate(texts) if vote.lead in text)
            answer = outline.HEADING.split("\n\n".join(texts[at + 1 :]))[0]
            later = [one.text for paragraph in sentences.paragraphs(answer) for one in paragraph]
            shown, above = " ".join(map(face, slides[: i + 1])), " ".join(texts[: at + 1])
            new = [one for one in map(sentences.plain, later) if len(one) > 20 and one not in above]
            assert new and [one for one in new if one in shown] == []


def test_the_outline_says_which_lecture_has_a_section():
    plan = outline.Outline(points=[outline.Point(2, "", ["B"]), outline.Point(1, "", ["D"])])
    lectures = slides_of(*(f"## {name}\n\nWords." for name in "ABCD"), plan=plan)
    sections = [[slide.section for slide in lecture if slide.section] for lecture in lectures]
    assert sections == [["A", "D"], ["B", "C"]]


def test_the_outlines_link_to_slides_sections_and_interactives():
    page = prose.pages(ROOT)["lectures"]
    for chapter in CHAPTERS:
        assert f'href="slides/{chapter.name}.html#/lecture-2"' in page
        plan = OUTLINES[chapter.name]
        assert plan.shown and all(f'"{chapter.name}.html#{one}"' in page for one in plan.shown)
        assert [point.text for point in plan.points if not point.sections] == []
    assert 'href="03-rademacher-complexity.html#mcdiarmids-inequality"' in page
    assert "(§" not in page


def test_each_of_several_numbers_is_a_link():
    known = {"table-5-5": "a", "table-5-6": "a"}
    assert markup.link("Tables 5.5 and 5.6.", "a", known) == (
        'Tables <a href="#table-5-5">5.5</a> and <a href="#table-5-6">5.6</a>.'
    )
    with pytest.raises(BookError, match="table-5-7"):
        markup.link("Tables 5.5, 5.6 and 5.7", "a", known)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(§ Vacuous bounds)", "(§ Empty bounds)", "has no section 'Empty bounds'"),
        ("The audit: *The", "*The", "should have the form"),
        ("training* (Figure 1.1)", "training* (Figure 1.2)", "names no interactive figure"),
    ],
)
def test_an_outline_that_names_what_is_not_there_is_refused(tmp_path, old, new, message):
    shutil.copytree(ROOT / "book", tmp_path / "book")
    text = (ROOT / outline.FILE).read_text(encoding="utf-8")
    with pytest.raises(BookError, match=message):
        outline.linked(text.replace(old, new), tmp_path)


@pytest.mark.parametrize("link", ["gone.html", "other.html#gone", "#/gone"])
def test_a_dead_link_fails_the_build(tmp_path, link):
    (tmp_path / "other.html").write_text('<p id="here">')
    page = tmp_path / "deck.html"
    page.write_text('<p id="a"><a href="#/a"><a href="other.html#here"><a href="?print-pdf">')
    folder.check_links([page])
    page.write_text(f'<a href="{link}">')
    with pytest.raises(BookError, match="gone"):
        folder.check_links([page])

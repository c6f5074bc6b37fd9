"""From a notebook's cells to a page: links, boxes, folds, captions and checks."""

import re

import pytest

from genbound_lib import tables
from tools.chapters import BookError
from tools.site import layout, markup, outputs
from tools.site.markup import markdown

KNOWN = {"theorem-1-2": "one", "exercise-2-1": "02-x", "solution-2-1": "02-x", "key": "references"}


def code(source, *tags, prints="", draws=()):
    shown = [{"data": {"text/plain": f"<Figure: {alt}>", "text/html": "<svg/>"}} for alt in draws]
    printed = [{"name": "stdout", "text": prints}]
    metadata = {"tags": list(tags)}
    return {"cell_type": "code", "source": source, "metadata": metadata, "outputs": shown + printed}


def page(*cells, **options):
    cells = [markdown(cell) if isinstance(cell, str) else cell for cell in cells]
    known = KNOWN | markup.anchors({"02-x": {"cells": cells}}, "")
    return layout.page(cells, "02-x", known, **options)


def unfolded(text):
    return re.sub(r"<details.*?</details>|<div class=\"check\".*", "", text, flags=re.S)


def test_a_stop_after_a_list_of_signs_does_not_make_the_last_an_operation():
    assert markup.link("$++$, $a+b$.", "02-x", KNOWN) == r"${++}\text{,}$ $a+b\text{.}$"


def test_references_become_links_outside_code_and_mathematics():
    text = "Theorem 1.2, `Theorem 9.9`, $Theorem 9.9$. [A (1)](references.md#key)"
    assert markup.link(text, "02-x", KNOWN) == (
        '<a href="one.html#theorem-1-2">Theorem 1.2</a>, `Theorem 9.9`, $Theorem 9.9\\text{.}$ '
        '<a href="references.html#key">A (1)</a>'
    )


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["Lemma 1.2"], "does not have"),
        (["See Figure 2.9."], "does not have"),
        (["[A](references.md#typo)"], "does not have"),
        (["**Exercise 3.1.**"], "does not have"),
        (["**Proof.** A\n\n## B"], "holds a heading"),
        (["**Figure 2.1.** Of nothing."], "no figure stands above"),
        ([code("", draws=["A"]), "Prose.", "**Figure 2.1.** Late."], "no figure stands above"),
        ([code("", draws=["A"]), "**Figure 2.2.** B."], "should be Figure 2.1"),
        (["So.<!-- check: three -->", code("", prints="✓ four\n")], "fits 0 claims"),
        (["So.<!-- check: four -->", code("", prints="✓ four\n✓ fourteen\n")], "fits 2 claims"),
    ],
)
def test_an_authors_slip_is_an_error(cells, message):
    with pytest.raises(BookError, match=rf"^02-x: .*{message}"):
        page(*cells)


def test_only_the_central_code_is_in_view():
    text = page(
        code("pip install", "set-up"),
        code("import numpy"),
        code("load()", "folded"),
        code("draw()", "hide-input", draws=["A line"]),
        code("algorithm()"),
        code("claim('it holds', True)", "check", prints="✓ it holds\n"),
        code("blank()", "starter"),
        code("spot()", "self-check", prints="· not answered"),
    )
    assert re.findall(r"```python\n(.*)", unfolded(text)) == ["algorithm()"]
    assert "it holds" not in unfolded(text)
    order = [
        "import numpy",
        "load()",
        "draw()",
        "algorithm()",
        "claim('it holds', True)",
        "blank()",
    ]
    assert re.findall(r"```python\n(.*)", text) == order
    assert "not answered" not in text


def test_figures_are_numbered_and_fall_back_on_their_alt_text():
    text = page(
        code("", draws=["Costs in $ and *stars*", "Second"]),
        "**Figure 2.1.** Ours, unlike Theorem 1.2.",
        code("", draws=["<b>Third</b> $5"]),
        "See Figure 2.1.",
    )
    captions = re.findall(r"<figcaption>\n\n(.*)", text)
    assert captions[0].startswith('**Figure 2.1.** Ours, unlike <a href="one.html')
    assert captions[1:] == [
        "**Figure 2.2.** Second.",
        r"**Figure 2.3.** &lt;b&gt;Third&lt;/b&gt; \$5.",
    ]
    assert '<a href="#figure-2-1">' in text and 'id="figure-2-1"' in text


def test_a_chapter_that_was_not_run_keeps_its_captions():
    assert 'id="figure-2-2"' in page(code(""), "**Figure 2.2.** A.", ran=False)


def test_a_mark_opens_its_own_claim_and_the_others_fold():
    source = "low = 1\nclaim('first',\n      low)\nhigh = 2\nclaim('second', high)"
    text = page(code(source, "check", prints="✓ first\n✓ second\n"), "So. <!-- check: second -->")
    assert "slide" not in page("One.<!-- slide: A title --> Two.<!-- no slide -->")
    assert 'So.\u2060<button class="mark-of-check" popovertarget="check-1"' in text
    fold, card = text.split('<div class="check"')
    assert "1 check<" in fold and "first</li>" in fold and "second</li>" not in fold
    assert "low = 1\nhigh = 2\nclaim('second', high)" in card and "first" not in card


@pytest.mark.parametrize("end", ["## On", "**Predict.** Again?", "**In this chapter** we"])
def test_an_answer_is_all_up_to(end):
    text = page("**Predict.** What?", code("run()"), "It is 4.", end)
    answer = text.split('<div class="answer">')[1].partition("\n\n</div>")[0]
    assert "run()" in answer and answer.endswith("It is 4.")


def test_a_solution_folds_its_code_away_up_to_the_next_heading():
    text = page("**Solution 2.1.** So.", code("work()"), "## On")
    assert "work()" in text and unfolded(text).strip() == "## On"


def test_what_tables_show_prints_comes_back_as_the_same_table(capsys):
    rows = [{"": "a | b \\", "<i>": 1.5}, {"": "", "<i>": None}]
    print("Before.")
    tables.show(rows)
    tables.show([{"n": 1}])
    print("  laid   out")
    shown = outputs.shown([{"name": "stdout", "text": capsys.readouterr().out}], "02-x")
    assert [one.kind for one in shown] == ["Text", "Table", "Table", "Text"]
    assert shown[1].html == tables._html(*tables._cells(rows, 3), [False, True])
    assert "<p>Before.</p>" in shown[0].html and shown[3].html.startswith("<pre")


def test_a_table_has_minus_signs_and_no_break_inside_a_short_formula(capsys):
    tables.show([{"risk at n = 50": "-0.9 [-1.0, -0.8]", "E. coli": "0-1 loss, GPT-2"}])
    [table] = outputs.shown([{"name": "stdout", "text": capsys.readouterr().out}], "02-x")
    for cell in ("risk at n\xa0=\xa050", "E.\xa0coli", "−0.9 [−1.0, −0.8]", "0-1 loss, GPT-2"):
        assert f">{cell}<" in table.html

"""The guide's plans for a term, and its map of prerequisites."""

import json
import re

import pytest

from tools import chapters
from tools.chapters import ROOT, BookError
from tools.site import prerequisites, sets

GUIDE = (ROOT / "coursework" / "teaching.md").read_text(encoding="utf-8")
NEEDS = prerequisites.needs(chapters.find())
PLANS = {"Fourteen weeks": 14, "Ten weeks": 10, "Six weeks": 6, "A seminar": 12}


def section(heading):
    return GUIDE.split(f"\n## {heading}\n")[1].split("\n## ")[0]


def weeks(heading):
    return re.findall(r"^\| \d+ \|.*", section(heading), re.M)


def read_in(week):
    return [int(number) for number in re.findall(r"\(\.\./book/(\d\d)-", week)]


def numbers_in(text):
    return set(map(int, re.findall(r"\d+", text)))


def covered_by(number):
    master = (ROOT / "coursework" / f"set-{number}.ipynb").read_text(encoding="utf-8")
    return set(sets.chapters_named(master))


@pytest.mark.parametrize("heading", PLANS)
def test_a_plan_reads_and_sets_nothing_too_soon(heading):
    assert len(weeks(heading)) == PLANS[heading]
    read = {1, 2, 3} if heading == "A seminar" else set()
    for week in weeks(heading):
        for chapter in read_in(week):
            assert NEEDS[chapter] <= read, week
            read.add(chapter)
        for number in re.findall(r"Set (\d+)", week):
            assert covered_by(number) <= read, week
    assert len(read) >= PLANS[heading]


def test_each_variant_of_the_long_plan_has_what_it_needs():
    kept = {one for week in weeks("Fourteen weeks") for one in read_in(week)} - {4, 7, 9}
    variants = re.findall(r"\| Chapters (.*) \| Sets (.*) \|", section("Fourteen weeks"))
    assert len(variants) == 3
    for added, problems in variants:
        read = kept | numbers_in(added)
        assert all(NEEDS[chapter] <= read for chapter in read)
        assert all(covered_by(number) <= read for number in numbers_in(problems))


def test_the_sets_cover_every_chapter_as_the_guide_lists_them():
    listed = re.findall(r"\[Set (\d+)\].* \| (.*) \|", section("The problem sets"))
    assert {one for number, _ in listed for one in covered_by(number)} == set(NEEDS)
    for number, text in listed:
        assert covered_by(number) == set(sets.chapters_named(f"For Chapters {text}"))


def test_what_the_guide_says_of_the_map():
    trunk = {1, 2, 3, 5, 10}
    assert NEEDS[16] == trunk | {11, 15} and NEEDS[13] == trunk and NEEDS[20] == {1}


def book(folder, *needs):
    for number, sentence in enumerate(needs, 1):
        cells = [{"source": f"# {number}. A & B"}, {"source": f"*You need* {sentence}"}]
        (folder / f"{number:02}-a.ipynb").write_text(json.dumps({"cells": cells}))
    return [chapters.Chapter(path) for path in sorted(folder.iterdir())]


def test_the_map_draws_only_the_direct_needs(tmp_path):
    made = book(
        tmp_path,
        "nothing.",
        "[1](01-a.ipynb).",
        "[1](01-a.ipynb) and [2](02-a.ipynb).",
        "[1](01-a.ipynb). A remark draws on [3](03-a.ipynb).",
    )
    assert prerequisites.needs(made) == {1: set(), 2: {1}, 3: {1, 2}, 4: {1}}
    figure = prerequisites.figure(made)
    assert figure.count("<path") == 3 and 'aria-label="3. A &amp; B, after 2"' in figure


def test_a_chapter_cannot_need_a_later_one(tmp_path):
    with pytest.raises(BookError, match="needs Chapter 2"):
        prerequisites.needs(book(tmp_path, "[2](02-a.ipynb).", "nothing."))

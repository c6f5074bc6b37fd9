"""The printed book's index, as it is chosen from the sources."""

import collections
import re

import pytest

from tools import chapters
from tools.chapters import ROOT, BookError
from tools.site import index


@pytest.fixture(scope="module")
def entries():
    return index.entries(ROOT)


def notes(entry):
    return [place.note for place in entry.places if place.note]


def test_every_numbered_result_is_in_it(entries):
    cells = [cell["source"] for one in chapters.find() for cell in one.read()["cells"]]
    found = [re.match(r"\*\*((?:Theorem|Lemma|Proposition|Corollary) [\d.]+) ", c) for c in cells]
    results = {one[1] for one in found if one}
    assert len(results) > 100
    assert results == {note for entry in entries.values() for note in notes(entry)}


def test_a_result_is_under_its_subject_and_not_its_title(entries):
    assert "Theorem 17.7" in notes(entries["distribution shift > and simplicity"])
    assert notes(entries["majority vote"]) == ["Theorem 10.8"]
    assert notes(entries["Hoeffding’s inequality"]) == ["Theorem 1.3"]
    junk = {"any gap", "after kernel", "vote", "spike", "balanced", "judge", "proof", "from below"}
    assert not junk & set(map(index.key, entries))


def test_every_heading_leads_to_a_chapter(entries):
    above = {heading.partition(index.UNDER)[0] for heading in entries if index.UNDER in heading}
    with_pages = {
        heading
        for heading, entry in entries.items()
        if any(place.page != index.GLOSSARY for place in entry.places)
    }
    for heading, entry in entries.items():
        assert (entry.see or heading) in with_pages | above, heading


def test_no_two_headings_differ_only_in_case_number_or_hyphens(entries):
    same = collections.Counter(map(index.key, entries))
    assert [heading for heading, count in same.items() if count > 1] == []


def test_a_word_in_another_sense_is_left_out(entries):
    for heading, chapter in [("recall", "20"), ("capacity", "02"), ("source distribution", "17")]:
        assert {place.page[:2] for place in entries[heading].places} == {chapter, "gl"}


def test_only_names_have_a_capital_and_subentries_follow_their_term(entries):
    assert {"Adam", "Cover’s count", "F1 score", "U-Net", "k-mer", "lasso"} < set(entries)
    order = list(entries)
    at = order.index("margin")
    assert order[at + 1 : at + 4] == ["margin > geometric", "margin > smoothed", "margin bound"]


@pytest.mark.parametrize(
    ("section", "line"),
    [
        ("places", '"made up" = ["Theorem 1.99"]'),
        ("places", '"made up" = ["1: made up"]'),
        ("places", '"made up" = ["1: § Made up"]'),
        ("renamed", '"made up" = "risk"'),
        ("see", '"risks" = "made up"'),
    ],
)
def test_a_line_that_leads_nowhere_is_named(section, line, tmp_path, monkeypatch):
    text = index.LIST.read_text(encoding="utf-8").replace(f"[{section}]", f"[{section}]\n{line}")
    monkeypatch.setattr(index, "LIST", tmp_path / "index.toml")
    index.LIST.write_text(text, encoding="utf-8")
    with pytest.raises(BookError, match="'made up'"):
        index.entries(ROOT)

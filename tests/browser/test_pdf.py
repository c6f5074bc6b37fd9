"""A short book is printed, of a page of each kind, and read back."""

import re
import unicodedata

import pytest
import secrets_of_sets
from pypdf import PdfReader
from reading import SETS

from tools import chapters
from tools.chapters import ROOT
from tools.site import chromium, index, pdf, questions

pytestmark = pytest.mark.skipif(not chromium.find(), reason="there is no Chromium on PATH")

CHAPTER = "10-pac-bayes"
ORDER = [
    ("", "index"),
    ("Part III", CHAPTER),
    *(("", name) for name in SETS),
    ("Reference", "glossary"),
]


def squeezed(text):
    """Its letters and digits, since a PDF keeps neither spaces nor ligatures faithfully."""
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKC", text).lower())


@pytest.fixture(scope="module")
def file(site, tmp_path_factory):
    path = tmp_path_factory.mktemp("pdf") / "book.pdf"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pdf, "_order", lambda site: iter(ORDER))
        assert pdf.write(site, path) == len(PdfReader(path).pages)
    return path


@pytest.fixture(scope="module")
def pages(file):
    """The text of each page, under its number."""
    return {i: page.extract_text() for i, page in enumerate(PdfReader(file).pages, 1)}


def page_of(pages, words):
    return next(i for i, text in pages.items() if i > 2 and squeezed(words) in squeezed(text))


def test_it_has_stills_solutions_and_links_and_no_blank_page(file, pages):
    text = " ".join(" ".join(pages.values()).split())
    assert "Solution 10.6" in text and "Your best is" in text
    assert "Open in Colab" not in text and "\\frac" not in text and "commit or skip" not in text
    assert f"/{CHAPTER}--theorem-10-5" in PdfReader(file).named_destinations
    assert b"file://" not in file.read_bytes()
    assert all(len(text.splitlines()) > 2 for text in pages.values())  # its head and its number
    assert "median of 50 samples" in text  # on the landing page


def test_each_line_of_the_contents_has_the_right_page(pages):
    listed = pages[2].partition("Contents")[2].replace("PART III", "").replace("REFERENCE", "")
    entries = re.findall(r"(\S.*?[^\d\s]) ?(\d+)$", listed, re.S | re.M)
    assert len(entries) > len(ORDER) + 10
    for title, number in entries:
        assert squeezed(title) in squeezed(pages[int(number)]), title


def test_every_figure_is_numbered_and_on_the_page_of_its_caption(site, file, pages):
    source = (site / f"{CHAPTER}.html").read_text(encoding="utf-8")
    book, count = PdfReader(file), source.count('<figure class="figure-shown"')
    tops = {
        name: book.get_destination_page_number(at) for name, at in book.named_destinations.items()
    }
    assert count > 5
    for number in range(1, count + 1):
        caption = re.compile(rf"^Figure\s10\.{number}\.", re.M)
        printed = [i for i, text in pages.items() if caption.search(text)]
        top = tops.get(f"/{CHAPTER}--figure-10-{number}")  # known only if something links to it
        assert printed and (top is None or top + 1 in printed), number


def test_the_answers_are_apart_from_the_questions(pages):
    asked = page_of(pages, "Each has one right answer")
    back = int(re.search(r"answers\sare\son\spage\s(\d+)", pages[asked])[1])
    assert back > page_of(pages, "Symbols are in the notation") > asked
    assert "Not A." not in "".join(pages[i] for i in range(1, back))
    own = questions.read(ROOT, chapters.find())[CHAPTER]
    letters = ["ABCD"[[choice.right for choice in one.choices].index(True)] for one in own]
    assert re.findall(r"^\d\. ([A-D])\.", pages[back], re.M) == letters


def test_each_page_that_the_index_names_has_the_term(pages):
    first = page_of(pages, "One in italics is a page of the glossary")
    lines = [line for i in range(first, len(pages) + 1) for line in pages[i].splitlines()]
    found = [re.fullmatch(r"(.+?)((?: ?, \d+(?: \(\w+\s[\d.]+\))?)+)", line) for line in lines]
    printed = {one[1]: list(map(int, re.findall(r", (\d+)", one[2]))) for one in found if one}
    entries = {term: entry for term, entry in index.entries(ROOT).items() if term in printed}
    assert len(entries) > 300
    for term, entry in entries.items():
        assert printed[term] == sorted(printed[term]), term
        for number in printed[term]:
            text = squeezed(pages[number])
            words = (squeezed(re.sub(r"\$.*?\$", "", place.text)) for place in entry.places)
            assert any(one in text for one in words), term
    bold, glossary = printed["Gibbs classifier"]
    assert bold == page_of(pages, "Definition 10.3 (Posterior") < glossary < first
    stated, glossary = printed["Catoni’s bound"]
    assert stated == page_of(pages, "Theorem 10.6 (Catoni") < glossary
    assert printed["Catoni’s form"] == [stated]  # under the PAC-Bayes bound
    assert "NTK, see neural tangent kernel" in lines


def test_it_holds_nothing_that_is_kept_from_students(site, pages):
    assert page_of(pages, "Problem set 1: ")
    assert secrets_of_sets.leaked("book.txt", "\n".join(pages.values()).encode()) == {}
    names = [name for _, name in pdf._order(site)]
    assert set(SETS) < set(names) and not [name for name in names if name.endswith("-solutions")]

"""The build and the nbval guard, run for real on a book of one small chapter."""

import json
import os
import shutil
import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from tools import chapters
from tools.chapters import ROOT, BookError, Chapter
from tools.site import downloads, sources

TRUE = "from genbound_lib import claim\nprint('sum', 2 + 2)\nclaim('it is four', 2 + 2 == 4)"
PRINTS = "sum 4\n✓ it is four\n"


@pytest.fixture
def book(tmp_path):
    """book(code, stored text) writes the chapter, and returns it."""
    shutil.copytree(ROOT / "book" / "_static", tmp_path / "book" / "_static")
    shutil.copy(ROOT / "_config.yml", tmp_path)
    toc = "format: jb-book\nroot: references\nchapters:\n- file: 01-small\n"
    (tmp_path / "_toc.yml").write_text(toc)
    (tmp_path / "book" / "references.md").write_text("# References\n")

    def write(code, stored=None, *, text="Prose.", tags=()):
        cell = new_code_cell(code, metadata={"tags": list(tags)})
        if stored:
            cell.execution_count = 1
            cell.outputs = [nbformat.v4.new_output("stream", name="stdout", text=stored)]
        cells = [new_markdown_cell("# Small"), new_markdown_cell(text), cell]
        notebook = new_notebook(cells=cells, metadata={"language_info": {"name": "python"}})
        nbformat.write(notebook, tmp_path / "book" / "01-small.ipynb")
        return Chapter(tmp_path / "book" / "01-small.ipynb")

    return write


def run(*arguments):
    result = subprocess.run(
        [sys.executable, "-m", *map(str, arguments)],
        cwd=ROOT,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    return result.returncode, result.stdout + result.stderr


def tool(chapter, *arguments):
    return run("tools.book", "--root", chapter.path.parent.parent, *arguments)


def nbval(chapter):
    root = chapter.path.parent.parent
    return run(
        "pytest", "-p", "tools.site.nbval_claims", "--nbval", "--rootdir", root, chapter.path
    )


def test_a_false_claim_fails_nbval_and_the_build_even_when_it_is_stored(book, tmp_path):
    chapter = book(TRUE.replace("== 4", "== 5"), PRINTS.replace("✓", "✗"))
    for status, output in (nbval(chapter), tool(chapter, "build")):
        assert status == 1 and "✗ it is four" in output
    assert chapter.cached() is None and not (tmp_path / "_build" / "html").exists()


@pytest.mark.parametrize(
    ("stored", "tags", "passes"),
    [
        ("sum 5\n✓ it is four\n", [], False),
        (None, [], False),
        ("sum 5\n✓ it is four\n", ["varies"], True),
        ("sum 4\n✓ it is even\n", ["varies"], False),
    ],
)
def test_nbval_compares_the_stored_text(book, stored, tags, passes):
    status, output = nbval(book(TRUE, stored, tags=tags))
    assert (status, "make refresh" in output) == ((0, False) if passes else (1, True))


def test_an_optional_cell_stores_nothing_but_its_claims_still_count(book, tmp_path, monkeypatch):
    chapter = book(TRUE, tags=["optional"])
    assert nbval(chapter)[0] == 0
    sources.refresh(chapter)
    assert chapters.code_cells(chapter.read())[0]["outputs"] == []
    monkeypatch.setenv("GENBOUND_DATA", str(tmp_path))
    assert chapter.cached() is None
    assert nbval(book(TRUE.replace("== 4", "== 5"), tags=["optional"]))[0] == 1


def test_nbval_fills_the_cache_and_the_build_uses_it(book, tmp_path):
    runs = tmp_path / "runs"
    chapter = book(f"{TRUE}\n_ = open({str(runs)!r}, 'a', buffering=1).write('ran\\n')", PRINTS)
    assert nbval(chapter)[0] == 0
    status, output = tool(chapter, "build")
    assert status == 0, output
    assert "taken from the cache" in output and "index.html" in output
    assert runs.read_text() == "ran\n"
    assert "it is four</li>" in (tmp_path / "_build" / "html" / "01-small.html").read_text()


@pytest.mark.parametrize(
    ("code", "text", "message"),
    [
        ("1 / 0", "Prose.", "ZeroDivisionError"),
        ("import matplotlib.pyplot as plt\n_ = plt.plot([1])", "Prose.", "no alt text"),
        ("", "See [this](nowhere.md).", "nowhere"),
    ],
)
def test_other_faults_stop_the_build(book, code, text, message):
    status, output = tool(book(code, text=text), "build")
    assert status == 1 and message in output


def test_the_cache_notices_code_seed_and_library_but_not_prose(book, tmp_path, monkeypatch):
    module = tmp_path / "library" / "js" / "plot.js"
    module.parent.mkdir(parents=True)
    module.write_text("1")
    monkeypatch.setattr(chapters, "LIBRARY", tmp_path / "library")
    chapter = book(TRUE)
    chapter.store(chapter.key(), [[]])
    assert book(TRUE, text="Other prose.").cached() == [[]]
    assert book(TRUE + " ").cached() is None
    with monkeypatch.context() as other:
        other.setenv("GENBOUND_SEED", "1")
        assert book(TRUE).cached() is None
    assert chapter.cached() == [[]]
    module.write_text("2")
    assert chapter.cached() is None


def test_refresh_stores_only_text_and_a_draft_keeps_it(book):
    chapter = book(f"{TRUE}\nimport sys\nprint('bar', file=sys.stderr)\n'a result'")
    assert tool(chapter, "refresh", "1")[0] == 0
    [output] = chapters.code_cells(chapter.read())[0]["outputs"]
    assert chapters.printed([output]) == PRINTS
    before = chapter.path.read_bytes()
    sources.adopt(sources.draft(chapter))
    assert chapter.path.read_bytes() == before


def test_blank_lines_around_a_cell_are_not_stored(book):
    chapter = book("1 + 1")
    draft = sources.draft(chapter)
    draft.write_text(draft.read_text() + "\nOne.\n\n\n\n\n## Two\n\nThree.\n\n\n\n")
    stored = [cell["source"] for cell in sources.adopt(draft).read()["cells"]]
    assert stored[-2:] == ["One.", "## Two\n\nThree."]


def test_seeds_catches_a_claim_that_was_tuned(book):
    chapter = book("from genbound_lib import claim, settings\nclaim('lucky', settings.seed() != 4)")
    status, output = tool(chapter, "seeds")
    assert status == 1 and "seed 4: ✗ lucky" in output and output.count("✗") == 1


def test_one_chapter_builds_alone_and_another_says_that_it_was_left_out(book, tmp_path):
    book("1 / 0").path.rename(tmp_path / "book" / "02-broken.ipynb")
    with (tmp_path / "_toc.yml").open("a") as toc:
        toc.write("- file: 02-broken\n")
    status, output = tool(book(TRUE), "build", "1")
    assert status == 0, output
    pages = [tmp_path / "_build" / "html" / f"{name}.html" for name in ("01-small", "02-broken")]
    assert ["left out of this build" in page.read_text() for page in pages] == [False, True]


def test_one_chapter_is_found_by_number_or_name():
    first = chapters.find()[:1]
    assert chapters.find(wanted="1") == chapters.find(wanted=str(first[0].path)) == first
    with pytest.raises(BookError, match="no chapter '99'"):
        chapters.find(wanted="99")


KNOBS = """
import matplotlib.pyplot as plt
from genbound_lib import claim, figures
SIZES = [
    10, 1000]  # knob: sample sizes
RATE = 0.25  # knob
print(f"the last is {SIZES[-1]:,}")
print("typed by hand: n = 1,000")
claim("the rate is under a third", RATE < 1 / 3)
plt.title("up to 1000 examples")
figures.show("Nothing")
"""


def test_the_knob_check_shows_a_label_that_did_not_follow(book):
    status, output = tool(book(KNOBS), "knobs")
    assert status == 0 and "All 4 runs finished" in output, output
    runs = dict(part.split("\n", 1) for part in output.split("== 01-small, ")[1:])
    assert "the last is 500\n" in runs["SIZES halved"]
    assert "the last is 2,000\n" in runs["SIZES doubled"]
    stale = [line.strip() for line in runs["SIZES halved"].splitlines() if "old value" in line]
    assert len(stale) == 2 and "typed by hand" in stale[0] and "up to 1000 examples" in stale[1]
    assert "✗ the rate is under a third" in runs["RATE doubled"]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("N = 2  # knob\n_ = [1, 2, 3][N]", "N doubled"),
        ("N = 2", "no knob to turn"),
        ("N, M = 2, 3  # knob", "must assign one name"),
    ],
)
def test_the_knob_check_fails(book, code, message):
    status, output = tool(book(code), "knobs")
    error = output.partition("Error: ")[2]
    assert status == 1 and message in error and "N halved" not in error


@pytest.mark.parametrize(
    ("environment", "site", "repository"),
    [
        ({}, None, None),
        ({"GITHUB_REPOSITORY": "Owner/book"}, "https://owner.github.io/book", "Owner/book"),
        ({"GITHUB_REPOSITORY": "o/o.github.io"}, "https://o.github.io", "o/o.github.io"),
        ({"GENBOUND_SITE": "https://o.github.io/book/"}, "https://o.github.io/book", "o/book"),
        ({"GENBOUND_SITE": "https://example.org/b"}, "https://example.org/b", None),
        (
            {"GENBOUND_SITE": "https://example.org", "GENBOUND_REPOSITORY": "o/book"},
            "https://example.org",
            "o/book",
        ),
    ],
)
def test_the_sites_address(environment, site, repository, monkeypatch):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    address, chapter = downloads.Address.from_environment(), chapters.find()[0]
    assert (address.site, address.repository) == (site, repository)
    copy = f"github/{repository}/blob/gh-pages/notebooks/{chapter.path.name}"
    expected = (
        f"https://colab.research.google.com/{copy}" if repository else "running.html#in-colab"
    )
    assert address.colab(chapter.path.name) == expected
    copy = downloads._edition(chapter.path.parent, address).copy(chapter.name)
    text = json.dumps(json.loads(copy))
    assert (
        (f"{site}/{downloads.WHEEL}" in text) == (f"{site}/references.html#" in text) == bool(site)
    )


@pytest.mark.parametrize("site", ["example.org", 'https://example.org/"; ls', "https://a.org/$(x)"])
def test_an_unusable_address_is_refused(site, monkeypatch):
    monkeypatch.setenv("GENBOUND_SITE", site)
    with pytest.raises(BookError, match="GENBOUND_SITE"):
        downloads.Address.from_environment()

"""The notebooks that students get: what each holds, and where its links lead."""

import functools
import json
import posixpath
import re
from urllib.parse import unquote

import nbformat
import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from genbound_lib._cli import copies, notebooks
from genbound_lib._cli.notebooks import Edition
from tools import chapters
from tools.chapters import ROOT
from tools.site import downloads, pages

SITE = "https://example.org/book"
OFFERED = downloads.names(pages.offered(ROOT))
MARKDOWN = MarkdownIt().enable("table").use(dollarmath_plugin, double_inline=True)
each_chapter = pytest.mark.parametrize("chapter", chapters.find(), ids=lambda c: c.name)


@functools.cache
def edition(together, site=""):
    return Edition(ROOT / "book", together=together, site=site)


def cells_of(content):
    notebook = nbformat.reads(content.decode(), 4)
    nbformat.validate(notebook)
    return notebook.cells


def rendered(content):
    prose = (cell.source for cell in cells_of(content) if cell.cell_type == "markdown")
    return BeautifulSoup("".join(map(MARKDOWN.render, prose)), "html.parser")


def links_of(content):
    return [link["href"] for link in rendered(content).select("a[href]")]


@functools.cache
def anchors_of(content):
    """As JupyterLab names them: a heading's is its text, with hyphens for spaces."""
    page = rendered(content)
    headings = {heading.text.replace(" ", "-") for heading in page.select("h1, h2, h3, h4")}
    return headings | {f"cell-id={cell.id}" for cell in cells_of(content)}


def halves(chapter):
    cells = chapter.read()["cells"]
    at = [cell["source"] for cell in cells].index("## Solutions")
    return cells[:at], cells[at + 1 :]


@each_chapter
def test_a_chapters_copy_has_all_of_its_code_and_none_of_its_solutions(chapter):
    before, _ = halves(chapter)
    assert copies.without_solutions(chapter.read()["cells"]) == before
    copy = cells_of(edition(True).copy(chapter.name))
    code = [cell for cell in copy if cell.cell_type == "code"]
    assert [re.sub(r"\A# @title .*\n", "", cell.source) for cell in code] == [
        cell["source"] for cell in before if cell["cell_type"] == "code"
    ]
    assert not any(cell.outputs or cell.execution_count for cell in code)
    assert not any(re.search(r"<!-- (check|slide|no slide)", cell.source) for cell in copy)
    assert not any(cell.source.startswith(("**Solution", "## Solutions")) for cell in copy)
    heading = next(i for i, cell in enumerate(copy) if cell.source.startswith("## Exercises"))
    assert f"](solutions/{chapter.name}-solutions.ipynb)" in copy[heading + 1].source


@each_chapter
def test_claims_and_drawing_code_start_collapsed_under_a_title_that_tells_nothing(chapter):
    titles = set()
    for cell in cells_of(edition(False).copy(chapter.name)):
        folded = bool({"check", "self-check", "hide-input"} & set(chapters.tags(cell)))
        assert cell.metadata.get("jupyter") == ({"source_hidden": True} if folded else None)
        assert cell.metadata.get("cellView") == ("form" if folded else None)
        if folded:
            titles.add(cell.source.partition("\n")[0])
        if cell.cell_type == "code" and re.search(r"\bclaim\(", cell.source):
            assert "check" in chapters.tags(cell)
    assert 2 <= len(titles) <= 3 and all(title.startswith("# @title ") for title in titles)


@each_chapter
def test_each_solution_stands_under_its_exercise(chapter):
    before, after = halves(chapter)
    copy = cells_of(edition(True).copy(f"{chapter.name}-solutions"))

    def labels(cells):
        found = (re.match(r"\*\*((?:Exercise|Solution) \d+\.\d+)", c["source"]) for c in cells)
        return [label[1] for label in found if label]

    paired = zip(labels(before), labels(after), strict=True)
    assert labels(copy) == [label for pair in paired for label in pair]
    code = "\n".join(cell.source for cell in copy if cell.cell_type == "code")
    assert all(cell["source"] in code for cell in after if cell["cell_type"] == "code")


@functools.cache
def site_anchors(path):
    return set(re.findall(r'\bid="([^"]+)"', path.read_text("utf-8")))


def assert_on_site(address, site):
    file, _, anchor = address.removeprefix(f"{SITE}/").partition("#")
    assert (site / file).is_file(), address
    assert not anchor or anchor in site_anchors(site / file), address


@pytest.mark.parametrize("address", ["", SITE])
def test_every_link_in_a_folder_leads_somewhere(address, request):
    folder = edition(True, address)
    files = {folder.path(name): folder.copy(name) for name in folder.cells}
    followed = 0
    for path, content in files.items():
        for link in links_of(content):
            if link.startswith(SITE):
                assert_on_site(link, request.getfixturevalue("site"))
            elif not link.startswith("https://"):
                file, _, anchor = link.partition("#")
                target = posixpath.normpath(posixpath.join(posixpath.dirname(path), file))
                reached = files[target if file else path]
                assert not anchor or unquote(anchor) in anchors_of(reached), (path, link)
                followed += bool(anchor)
    assert followed > 100


@pytest.mark.parametrize("name", OFFERED)
def test_a_download_links_to_the_site_if_its_address_is_known(name, site):
    content = edition(False, SITE).copy(name)
    for link in links_of(content):
        if link.startswith(SITE):
            assert_on_site(link, site)
        else:
            assert link.startswith("https://") or unquote(link[1:]) in anchors_of(content), link
    assert any(link.startswith(SITE) for link in links_of(content))


@pytest.mark.parametrize("name", OFFERED)
def test_otherwise_it_carries_its_own_references(name):
    content = edition(False).copy(name)
    within = [link for link in links_of(content) if not link.startswith("https://")]
    assert all(link[0] == "#" and unquote(link[1:]) in anchors_of(content) for link in within)
    cited = [link for link in links_of(edition(True).copy(name)) if "references.ipynb#" in link]
    assert len(within) >= len(cited)


def small_book(folder, *cells):
    nbformat.write(new_notebook(cells=[new_markdown_cell("# 1. A"), *cells]), folder / "01-a.ipynb")
    other = new_markdown_cell("# B\n\n## Which tool, and why?")
    nbformat.write(new_notebook(cells=[other]), folder / "02-b.ipynb")
    entries = '<a id="x-1999"></a>**X (1999).**\n\n<a id="y-2000"></a>**Y (2000).**'
    (folder / "references.md").write_text(f"# References\n\n{entries}\n")
    (folder / "running.md").write_text("# Running\n\n<!-- downloads -->\n")
    return folder


@pytest.mark.parametrize(
    ("target", "in_folder", "on_site", "alone"),
    [
        ("02-b.ipynb", "02-b.ipynb", "02-b.html", None),
        (
            "02-b.ipynb#which-tool-and-why",
            "02-b.ipynb#Which-tool,-and-why?",
            "02-b.html#which-tool-and-why",
            None,
        ),
        ("02-b.ipynb#theorem-2-1", "02-b.ipynb", "02-b.html#theorem-2-1", None),
        (
            "references.md#x-1999",
            "references.ipynb#cell-id=x-1999",
            "references.html#x-1999",
            "#cell-id=x-1999",
        ),
        ("running.md#in-colab", None, "running.html#in-colab", None),
        ("../coursework/teaching.md", None, "teaching.html", None),
        ("../docs/report.md", None, "guide-report.html", None),
        ("../tools/book.py", None, None, None),
    ],
)
def test_where_a_link_goes(target, in_folder, on_site, alone, tmp_path):
    untouched = "$[0,1](x)$ `f[0](x.md)` [out](https://example.org/a.md#b)"
    book = small_book(tmp_path, new_markdown_cell(f"[see $x$]({target}) {untouched}"))
    for options, address in [
        ({"together": True}, in_folder),
        ({"together": False, "site": SITE}, on_site and f"{SITE}/{on_site}"),
        ({"together": False}, alone),
    ]:
        written = cells_of(Edition(book, **options).copy("01-a"))[2].source
        assert written == (f"[see $x$]({address})" if address else "see $x$") + f" {untouched}"


def test_only_the_cited_references_are_appended(tmp_path):
    book = small_book(tmp_path, new_markdown_cell("[Y](references.md#y-2000)"))
    page = rendered(Edition(book, together=False).copy("01-a"))
    assert "Y (2000)" in page.text and "X (1999)" not in page.text
    assert page.find("a", string="Y")["href"] == "#" + page.select_one("a[name]")["name"]


def test_the_solutions_get_the_chapters_state_quietly_and_with_no_outside_data(tmp_path, capsys):
    book = small_book(
        tmp_path,
        new_code_cell('text = """a\nb"""\nprint("the chapter")'),
        new_code_cell("raise OSError", metadata={"tags": ["optional"]}),
        new_markdown_cell("## Exercises"),
        new_markdown_cell("**Exercise 1.1.** Print it."),
        new_markdown_cell("## Solutions"),
        new_markdown_cell("**Solution 1.1.**"),
        new_code_cell("print(repr(text))"),
    )
    names = {}
    for cell in cells_of(Edition(book, together=False).copy("01-a-solutions")):
        if cell.cell_type == "code":
            exec(cell.source, names)
    assert capsys.readouterr().out == "'a\\nb'\n"


def test_a_folder_links_to_the_site_for_what_it_lacks(tmp_path, monkeypatch):
    monkeypatch.setenv("GENBOUND_SITE", SITE)
    notebooks.write(tmp_path)
    assert SITE in json.dumps(links_of((tmp_path / "bounds.ipynb").read_bytes()))

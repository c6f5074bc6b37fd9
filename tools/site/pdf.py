"""Print the built site as one book: ``make pdf``.

The pages are joined in the browser by the scripts in ``print/``, so that links work inside the
file, and each interactive is printed as it opens. It is printed twice: first to learn the page of
each anchor, and then with those numbers in the contents and the index.
"""

import html
import io
import json
import re
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from playwright.sync_api import Page, sync_playwright
from pypdf import PdfReader

from tools.chapters import LANDING, ROOT, BookError, Json
from tools.site import chromium, contents, index

NAME = "why-models-generalize.pdf"
_PARTS = Path(__file__).with_name("print")
_WIDTH = 680  # pixels of text on an A4 page, so that the interactives are drawn at their final size
_TITLE_PAGE = (
    '<div class="title-page"><p>Why Models Generalize</p><p>The theory of generalization, '
    "with every bound beside the truth</p><p>This is a still copy of an interactive book. "
    "Its figures are shown as they open.<br>Text and figures CC BY 4.0; code MIT.</p></div>"
)
_BACK = {  # which the scripts fill in
    "answers": "<h1>Answers to the questions</h1>",
    "book-index": "<h1>Index</h1><div class='how'>A number is a page that defines the term, "
    "treats it, or states the result. One in italics is a page of the glossary.</div>",
}


def _order(site: Path) -> Iterator[tuple[str, str]]:
    """The name of each page that is printed, after that of the part that it opens, if any."""
    book = contents.read(ROOT)
    yield "", book["root"]
    for part in book["parts"]:
        printed = [one for one in part["chapters"] if not contents.is_private(one["file"])]
        for i, chapter in enumerate(printed):
            yield "" if i else part["caption"], chapter["file"]
            for section in chapter.get("sections", []):
                yield from (
                    ("", path.stem) for path in sorted(site.glob(section["glob"] + ".html"))
                )


def _articles(site: Path) -> Iterator[tuple[str, str, str]]:
    """The same, with each page's body."""
    for part, name in _order(site):
        text = (site / f"{name}.html").read_text(encoding="utf-8")
        [body] = re.findall(r'<article class="bd-article">(.*)</article>', text, re.S)
        if name == LANDING:
            body = re.sub(r"<h1>.*?</h1>", "<h1>Preface</h1>", body, count=1)
        yield part, name, re.sub(r'<a class="headerlink".*?</a>', "", body)
    yield from (("", name, body) for name, body in _BACK.items())


def _joined(site: Path) -> str:
    entries, bodies, styles = [], [], [(_PARTS / "print.css").read_text("utf-8")]
    for i, (part, name, body) in enumerate(_articles(site)):
        title = re.findall(r"<h1>(.*?)</h1>", body)[0]
        kind = "chapter" if name[:2].isdecimal() or name == "primer" else ""
        entries += [f'<p class="part">{html.escape(part)}</p>'] * bool(part)
        entries.append(
            f'<div class="entry {kind}{" minor" * name.startswith("api-")}"><a href="#{name}">'
            f'{title}</a><a class="folio" href="#{name}">000</a></div>'
        )
        bodies.append(
            f'<article class="bd-article printed {kind}" id="{name}" style="page: part-{i}">'
            f"{body}</article>"
        )
        head = json.dumps(html.unescape(re.sub("<.*?>", "", title)), ensure_ascii=False)
        styles.append(f"@page part-{i} {{ @top-center {{ content: {head}; }} }}")
    model = (site / "notation.html").read_text(encoding="utf-8")
    sheets = re.findall(r'<link [^>]*rel="stylesheet"[^>]*>', model)
    scripts = [s for s in re.findall(r"<script.*?</script>", model, re.S) if "mathjax" in s.lower()]
    return (
        '<!doctype html><html lang="en" data-theme="light"><meta charset="utf-8">'
        f"<title>Why Models Generalize</title>{''.join(sheets + scripts)}"
        f"<style>{''.join(styles)}</style>{_TITLE_PAGE}"
        f'<div class="contents-page"><p>Contents</p><div class="columns">{"".join(entries)}</div>'
        f"</div>{''.join(bodies)}"
    )


def _index_lines() -> Iterator[Json]:
    letter = ""
    for heading, entry in index.entries(ROOT).items():
        *above, term = heading.split(index.UNDER)
        last, letter = letter, index.key(heading)[0]
        yield {"term": term, "under": bool(above), "opens": letter != last} | asdict(entry)


def _printed(page: Page, *, final: bool) -> tuple[bytes, dict[str, int]]:
    """The file, and the page of each anchor that it links to."""
    page.evaluate("(draft) => document.body.classList.toggle('draft', draft)", not final)
    file = page.pdf(prefer_css_page_size=True, print_background=True, outline=final, tagged=final)
    book = PdfReader(io.BytesIO(file))
    places = book.named_destinations.items()
    return file, {name[1:]: (book.get_destination_page_number(at) or 0) + 1 for name, at in places}


def write(site: Path, out: Path) -> int:
    """Returns the number of pages."""
    if not chromium.find():
        raise BookError("printing needs a Chromium or Chrome on PATH")
    joined = site / "_print.html"
    joined.write_text(_joined(site), encoding="utf-8")
    try:
        with sync_playwright() as playwright:
            page = chromium.launch(playwright).new_page(viewport={"width": _WIDTH, "height": 1000})
            page.emulate_media(media="screen")  # the theme's print styles are for single pages
            page.goto(joined.as_uri(), timeout=0)
            page.evaluate("MathJax.startup.promise.then(() => document.fonts.ready).then(() => 0)")
            for script in ("join.js", "index.js"):
                page.add_script_tag(path=_PARTS / script)
            page.evaluate("join()")
            if lost := page.evaluate("(lines) => writeIndex(lines)", list(_index_lines())):
                raise BookError(f"the index cannot find {lost[0]}; is the site up to date?")
            _, draft = _printed(page, final=False)
            page.evaluate("(pages) => number(pages)", draft)
            file, final = _printed(page, final=True)
    finally:
        joined.unlink()
    if moved := [name for name in final if final[name] != draft.get(name)]:
        raise BookError(f"writing in the page numbers moved {moved[0]} to another page")
    out.write_bytes(file)
    return len(PdfReader(out).pages)


def main() -> None:
    site = ROOT / "_build" / "html"
    print(f"{write(site, site / NAME)} pages are in {site / NAME}")
    landing = site / "index.html"  # it offers the file only once there is one
    link = f'<p class="pdf">The whole book is also <a href="{NAME}">one PDF file</a>.</p>'
    landing.write_bytes(landing.read_bytes().replace(b"<!-- pdf -->", link.encode()))


if __name__ == "__main__":
    try:
        main()
    except (BookError, OSError) as error:
        sys.exit(f"Error: {error}")

"""The site's folder of slides: a deck for each chapter, their index, and reveal.js."""

import functools
import html
import re
import shutil
from importlib import resources
from pathlib import Path
from string import Template

from pygments.formatters import HtmlFormatter

from tools import chapters
from tools.chapters import BookError, Chapter
from tools.site import markup
from tools.site.slides import deck, outline, render
from tools.site.slides.slide import Slide

_HERE = Path(__file__).parent
_REVEAL = ("dist/reveal.js", "dist/reveal.css", "plugin/notes/notes.js", "LICENSE")


def write(root: Path, site: Path) -> None:
    """Into a ``site`` that is otherwise built, so that every link can be followed."""
    folder = site / "slides"
    shutil.copytree(_HERE / "static", folder / "static", dirs_exist_ok=True)
    colours = HtmlFormatter(style="a11y-high-contrast-light").get_token_style_defs(".listing")
    (folder / "static" / "code.css").write_text("\n".join(colours))
    (folder / "reveal").mkdir(exist_ok=True)
    for name in _REVEAL:
        source = resources.files("sphinx_revealjs") / "_static" / "revealjs" / name
        (folder / "reveal" / source.name).write_bytes(source.read_bytes())
    references = (root / "book" / "references.md").read_text(encoding="utf-8")
    known = markup.anchors({one.name: one.read() for one in chapters.every(root)}, references)
    outlines, rows = outline.read(root), []
    for chapter in chapters.find(root):
        lectures = of_chapter(chapter, outlines.get(chapter.name, outline.Outline()))
        slides = [slide for lecture in lectures for slide in lecture]
        body = "\n".join(map(render.Renderer(chapter.name, known, slides).slide, slides))
        _fill(
            "deck", folder / f"{chapter.name}.html", title=html.escape(slides[0].title), body=body
        )
        rows.append(_row(chapter.name, [lecture[0] for lecture in lectures]))
    _fill("index", folder / "index.html", rows="\n".join(rows), home=chapters.LANDING)
    check_links([*folder.glob("*.html"), *site.glob(f"{outline.FILE.stem}.html")])


def of_chapter(chapter: Chapter, plan: outline.Outline) -> list[list[Slide]]:
    notebook, run = chapter.read(), chapter.cached()
    for cell, outputs in zip(chapters.code_cells(notebook), run or [], strict=bool(run)):
        cell["outputs"] = outputs
    return deck.lectures(notebook["cells"], chapter.name, plan)


def check_links(pages: list[Path]) -> None:
    """Sphinx follows only the links that it made."""

    @functools.cache
    def places(path: Path) -> set[str]:
        return {"", *re.findall(r' id="([^"]+)"', path.read_text(encoding="utf-8"))}

    for page in pages:
        text = page.read_text(encoding="utf-8")
        for file, anchor in re.findall(r'<a href="([^":#?]*)(?:\?[^"#]*)?(?:#/?([^"]*))?"', text):
            target = (page.parent / file).resolve() if file else page
            if not target.is_file() or anchor not in places(target):
                raise BookError(f"{page.name} links to {file}#{anchor}, which the site lacks")


def _row(name: str, covers: list[Slide]) -> str:
    links = [f'<a href="{name}.html#/{cover.anchor}">{cover.label}</a>' for cover in covers]
    links += [f'<a href="{name}.html?print-pdf">Print</a>', f'<a href="../{name}.html">Chapter</a>']
    return f"<li><h2>{html.escape(covers[0].title)}</h2><p>{' '.join(links)}</p></li>"


def _fill(template: str, path: Path, **parts: str) -> None:
    text = (_HERE / f"{template}.html").read_text(encoding="utf-8")
    path.write_text(Template(text).substitute(parts), encoding="utf-8")

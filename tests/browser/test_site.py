"""The built site in Chromium, with no kernel and no outside host."""

import gzip
import json
import re
import sys
from pathlib import Path
from urllib.parse import unquote, urldefrag

import pytest
from reading import CHAPTERS, NOTEBOOKS, PAGES, TYPESET, UNFOLD

from tools import chapters
from tools.chapters import ROOT

AXE = Path(sys.prefix, "node_modules", "axe-core", "axe.min.js")
PICTURE = "(w) => [...w.querySelectorAll('.gb-picture')].map((p) => p.innerHTML).join()"

# The lowest contrast of any text or mark against what lies behind it, and which element has it.
CONTRAST = """(selector) => {
  const pen = document.createElement('canvas').getContext('2d', { willReadFrequently: true });
  const luminance = (layers) => {
    for (const colour of ['white', ...layers]) { pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1); }
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data]
      .map((v) => ((v / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  return [...document.querySelectorAll(selector)].map((element) => {
    const behind = [];
    for (let e = element; e; e = e.parentElement) {
      behind.unshift(getComputedStyle(e).backgroundColor);
    }
    const style = getComputedStyle(element);
    const paint = style.stroke === 'none' ? style.fill : style.stroke;
    const ink = element instanceof SVGElement ? paint : style.color;
    const ratio = luminance([...behind, ink]) / luminance(behind);
    return [Math.max(ratio, 1 / ratio), element.outerHTML.slice(0, 150)];
  }).sort((a, b) => a[0] - b[0])[0];
}"""

SETTLE = """async () => {
  for (let i = 0; i < 3; i++) await new Promise(requestAnimationFrame);
  await Promise.allSettled(document.getAnimations().map((one) => one.finished));
}"""
PROSE_TEXT = """[...document.querySelectorAll('article p')].flatMap((p) => [...p.childNodes])
  .filter((node) => node.nodeName !== 'CODE').map((node) => node.textContent).join('')"""
IN_VIEW_AFTER_A_PREDICTION = """[...document.querySelectorAll('.predict')].flatMap((box) => {
  const end = box.getBoundingClientRect().bottom;
  return [...document.querySelectorAll('article :is(p, figure, pre, h2)')].filter((one) => {
    const top = one.getBoundingClientRect().top;
    return top >= end && top < end + 600 && one.checkVisibility({ visibilityProperty: true });
  }).map((one) => one.textContent.slice(0, 80));
})"""
CUT_OFF = """[...document.querySelectorAll('article span.math')].filter((one) => {
  const line = one.closest('p, td, th, h2, h3, div').getBoundingClientRect();
  return one.getBoundingClientRect().right > line.right + 1;
}).map((one) => one.textContent.slice(0, 80))"""
SCROLLING_CODE = """[...document.querySelectorAll('article pre')]
  .filter((one) => one.scrollWidth > one.clientWidth).map((one) => one.textContent.slice(0, 80))"""
AUDIT = """async (rules) => {
  const options = { resultTypes: ['violations'], ...(rules && { runOnly: rules }) };
  const { violations } = await axe.run('article.bd-article', options);
  return violations.filter((one) => ['serious', 'critical'].includes(one.impact))
    .flatMap((one) => one.nodes.slice(0, 3).map((node) => `${node.html} ${node.failureSummary}`));
}"""


@pytest.fixture(scope="class")
def page(name, site, serve, visit_once):
    page = visit_once(f"{serve(site)}/{name}.html", width=390)
    page.evaluate(TYPESET)
    page.in_view_at_first = page.evaluate(IN_VIEW_AFTER_A_PREDICTION)
    page.evaluate(UNFOLD)
    return page


@pytest.mark.parametrize("name", PAGES, scope="class")
class TestAPage:
    """Typesetting a chapter takes seconds, so its tests share one visit."""

    @pytest.mark.parametrize("width", [390, 1280])
    def test_it_is_sound(self, page, width):
        page.set_viewport_size({"width": width, "height": 850})
        page.evaluate(SETTLE)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator("article").bounding_box()["width"] > min(0.9 * width, 700)
        assert page.locator(".math").count() == page.locator(".math mjx-container").count()
        assert page.locator("mjx-merror, mjx-container [style*='color: red']").count() == 0
        assert not re.findall(r"\$|\*\*|\]\(", page.evaluate(PROSE_TEXT))
        unlabelled = (
            "article img:not([alt]), article img[alt=''], article svg[role]:not([aria-label])"
        )
        assert page.locator(unlabelled).count() == 0
        too_wide = """[...document.querySelectorAll('article div.math, .gb, .shown, .result')]
            .filter((e) => e.scrollWidth > e.clientWidth + 1)
            .map((e) => e.textContent.slice(0, 80))"""
        assert page.evaluate(too_wide) == []
        assert page.evaluate(CUT_OFF) == []
        assert width < 1280 or page.evaluate(SCROLLING_CODE) == []
        assert all(
            slider.bounding_box()["width"] > 200 for slider in page.get_by_role("slider").all()
        )

    def test_no_answer_is_in_view_and_every_figure_has_a_number(self, page, name):
        assert page.in_view_at_first == []
        captions = page.locator("figure.figure-shown figcaption").all_inner_texts()
        if name in CHAPTERS:
            assert len(captions) == page.locator(".gb-widget, .gb-figure").count()
            for number, caption in enumerate(captions, 1):
                assert re.match(rf"Figure {int(name[:2])}\.{number}\. \S", caption)

    @pytest.mark.parametrize("theme", ["light", "dark"])
    def test_it_is_legible(self, page, name, theme):
        use_theme(page, theme)
        text = (
            "article :is(p, p a, li), pre.result, td, summary, .gb-widget :is(text, span, .gb-note)"
        )
        marks = ".gb-line, .gb-points, .gb-figure [id^=text] use"
        for selector, least in [(text, 4.5)] + [(marks, 3)] * (name in NOTEBOOKS):
            ratio, element = page.evaluate(CONTRAST, selector)
            assert ratio >= least, element

    def test_axe_finds_no_serious_fault(self, page):
        if not AXE.exists():
            pytest.skip("axe-core is not installed; make test installs it with npm")
        page.add_script_tag(path=AXE)
        use_theme(page, "dark")  # only the colours differ, so here only their rules are run
        assert page.evaluate(AUDIT, ["color-contrast", "link-in-text-block"]) == []
        use_theme(page, "light")
        assert page.evaluate(AUDIT, None) == []

    def test_every_control_changes_its_picture_from_the_keyboard(self, page, name):
        notebooks = [chapter.read() for chapter in chapters.every() if chapter.name == name]
        source = "\n".join(cell["source"] for one in notebooks for cell in chapters.code_cells(one))
        widgets = page.locator(".gb-widget").all()
        assert len(widgets) == len(re.findall(r"\b(?:Explorer|\w+Board)\(", source))
        assert page.locator(".gb-figure").count() == source.count("figures.show(")
        for widget in widgets:
            controls = widget.locator(".gb-control, button:not(.gb-tool)").all()
            assert controls
            for control in controls:
                before = widget.evaluate(PICTURE)
                if control.locator("[type=range]").count():
                    slider = control.locator("input")
                    slider.press("ArrowRight" if slider.input_value() == "0" else "ArrowLeft")
                elif control.locator("[type=radio]").count():
                    control.locator("input:checked").press("ArrowRight")
                elif control.locator("select").count():
                    menu = control.locator("select")
                    last = menu.evaluate("(m) => m.selectedIndex === m.length - 1")
                    menu.press("ArrowUp" if last else "ArrowDown")
                else:
                    control.press("Enter")
                after = widget.evaluate(PICTURE)
                assert after != before, control.inner_text()
                assert "NaN" not in after and "undefined" not in after


def use_theme(page, theme):
    page.emulate_media(color_scheme=theme)
    page.wait_for_function(f"document.documentElement.dataset.theme === '{theme}'")
    page.evaluate(SETTLE)


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_light_and_its_links_lead_somewhere(site, name):
    content = (site / f"{name}.html").read_bytes()
    assert len(gzip.compress(content)) < 1_500_000
    assert str(ROOT).encode() + b"/" not in content
    for link in set(re.findall(r'<a [^>]*href="([^":$]*)"', content.decode())):
        file, anchor = urldefrag(unquote(link))
        anchor = anchor.removeprefix("/") if file.startswith("slides/") else anchor  # a route
        target = site / (file or f"{name}.html")
        assert target.is_file(), link
        assert not anchor or f'id="{anchor}"' in target.read_text(encoding="utf-8"), link


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_chapter_offers_a_copy_without_outputs(site, name):
    assert "Open in Colab" in (site / f"{name}.html").read_text(encoding="utf-8")
    copy = json.loads((site / "notebooks" / f"{name}.ipynb").read_bytes())
    assert not any(cell["outputs"] for cell in chapters.code_cells(copy))

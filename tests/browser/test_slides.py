"""The slides, opened from a folder as a lecturer with no network would open them."""

import io
import sys
from pathlib import Path

import pytest
from decks import AT_AN_END, BAD_TEX, LOST, READY, SPREAD, SURVEY
from playwright.sync_api import expect
from pypdf import PdfReader
from reading import CHAPTERS

AXE = Path(sys.prefix, "node_modules", "axe-core", "axe.min.js")
# In points on a slide 13⅓ inches wide. "small" is a caption, a table or a displayed formula.
LEAST = {"text": 18, "small": 15.5, "code": 14, "figure": 10}
PATIENCE = 180_000  # milliseconds, for a machine that is busy with other tests
HERE = "Reveal.getCurrentSlide().id"


def opened(visit, site, name, ending=""):
    page = visit("about:blank", width=1440)
    page.context.set_default_timeout(PATIENCE)
    page.goto((site / "slides" / f"{name}.html").as_uri() + ending)
    page.wait_for_selector(READY, state="attached")
    return page


@pytest.mark.parametrize("name", CHAPTERS)
def test_every_slide_fits_and_can_be_read(visit, site, name):
    page = opened(visit, site, name, "#/lecture-2")
    assert page.evaluate(HERE) == "lecture-2"
    page.evaluate(SPREAD)
    slides = page.evaluate(SURVEY)
    assert [slide["name"] for slide in slides if slide["spills"] or slide["broken"]] == []
    small = [s for s in slides if any(size < LEAST[kind] for kind, size in s["sizes"].items())]
    assert small == []
    source = (site / "slides" / f"{name}.html").read_text(encoding="utf-8")
    assert page.evaluate(LOST, source) == []
    assert page.locator(".live .gb-widget").count() == page.locator(".shown > script[id]").count()
    assert page.evaluate(AT_AN_END, 0) == page.evaluate(AT_AN_END, 1) == []
    page.evaluate("Reveal.getSlides().forEach(typesetNotes)")
    assert page.locator(f".notes :is({BAD_TEX})").count() == 0


def test_the_measure_notices_a_slide_that_is_too_full(visit, site):
    page = opened(visit, site, CHAPTERS[0])
    page.evaluate(SPREAD)
    page.evaluate("document.getElementById('theorem-1-3').style.setProperty('--size', '50px')")
    [full] = [slide["name"] for slide in page.evaluate(SURVEY) if slide["spills"]]
    assert "Theorem 1.3" in full
    page.evaluate("document.querySelector('#table-1-1 .finding > :last-child').remove()")
    source = (site / "slides" / f"{CHAPTERS[0]}.html").read_text(encoding="utf-8")
    assert len(page.evaluate(LOST, source)) == 1


@pytest.fixture(scope="class")
def deck(visit_once, site):
    return opened(visit_once, site, CHAPTERS[0])


class TestTeaching:
    def go(self, deck, selector):
        deck.evaluate(
            "(s) => Reveal.slide(Reveal.getIndices(document.querySelector(s)).h, 0, -1)", selector
        )
        return deck.locator("section.present")

    def test_a_control_keeps_the_arrows_and_gives_them_back(self, deck):
        slide = self.go(deck, "#figure-1-7")
        before = slide.locator(".gb-plots").inner_html()
        slide.locator("input[type=range]").first.press("ArrowRight")
        assert slide.locator(".gb-plots").inner_html() != before
        assert deck.evaluate(HERE) == "figure-1-7"
        deck.keyboard.press("Escape")
        deck.keyboard.press("ArrowLeft")
        assert deck.evaluate(HERE) != "figure-1-7" and not deck.evaluate("Reveal.isOverview()")

    def test_a_clicker_turns_the_slide_and_leaves_the_control(self, deck):
        self.go(deck, "#figure-1-7")
        slider = deck.locator("#figure-1-7 input[type=range]").first
        value = slider.input_value()
        slider.press("PageUp")
        assert deck.evaluate(HERE) != "figure-1-7" and slider.input_value() == value

    def test_a_reading_is_under_the_pointer_though_the_slide_is_scaled(self, deck):
        slide = self.go(deck, "#figure-1-13")
        box = slide.locator(".gb-picture").bounding_box()
        x = box["x"] + 0.6 * box["width"]
        deck.mouse.move(x, box["y"] + 0.4 * box["height"])
        assert slide.locator(".gb-hairline").bounding_box()["x"] == pytest.approx(x, abs=30)

    def test_hands_are_counted_and_recalled_with_the_answer(self, deck):
        choices = self.go(deck, ".vote").locator(".choices > li")
        choices.nth(0).locator(".choice").click(click_count=3)
        choices.nth(0).locator(".fewer").click()
        choices.nth(1).locator(".fewer").click()
        choices.nth(2).locator("input").fill("12")
        deck.keyboard.press("PageDown")
        expect(deck.locator("section.present .recalled")).to_have_text(
            "Your vote: A 2 · B 0 · C 12"
        )
        answer = self.go(deck, ".answer")
        expect(answer.locator(".hands")).to_have_text(["2", "0", "12"])
        expect(answer.locator(".right")).to_contain_text("The first seldom")

    def test_a_proof_comes_a_step_at_a_time(self, deck):
        steps = self.go(deck, ".proof").locator(".parts > li")
        expect(steps.nth(0)).to_be_visible()
        expect(steps.nth(1)).to_be_hidden()
        deck.keyboard.press("ArrowRight")
        expect(steps.nth(1)).to_be_visible()
        expect(steps.nth(2)).to_be_hidden()

    def test_axe_finds_no_fault(self, deck):
        if not AXE.exists():
            pytest.skip("axe-core is not installed; make test installs it with npm")
        deck.add_script_tag(path=AXE)
        audit = """async () => (await axe.run('section.present', { preload: false })).violations
          .filter((one) => ['serious', 'critical'].includes(one.impact)).map((one) => one.id)"""
        for kind in (
            "cover",
            "points",
            "live",
            "vote",
            "answer",
            "table",
            "definition",
            "proof",
            "code",
        ):
            self.go(deck, f"section.{kind}")
            assert (kind, deck.evaluate(audit)) == (kind, [])

    def test_the_speaker_sees_the_prose_with_its_mathematics(self, deck):
        self.go(deck, "#theorem-1-3 + .proof")
        with deck.expect_popup() as popup:
            deck.keyboard.press("s")
        notes = popup.value.locator(".speaker-controls-notes .value")
        expect(notes).to_contain_text("Markov", timeout=PATIENCE)
        expect(notes.locator("svg").first).to_be_visible()
        assert "\\" not in notes.inner_text()


def test_a_click_in_the_gallery_picks_the_labeling_under_it(visit, site):
    page = opened(visit, site, CHAPTERS[1], "#/figure-2-1")
    gallery = page.locator("#figure-2-1 .gb-gallery svg")
    box = gallery.bounding_box()
    page.mouse.click(box["x"] + 0.7 * box["width"], box["y"] + 0.1 * box["height"])
    assert page.locator("#figure-2-1 input[type=range]").input_value() == "2"


def test_a_slide_prints_to_a_page(visit, site):
    page = opened(visit, site, CHAPTERS[0], "?print-pdf")
    page.wait_for_selector(".pdf-page", state="attached")
    expect(page.locator("#theorem-1-3 .parts")).to_have_css("border-left-style", "solid")
    titles = page.locator(".pdf-page header").all_text_contents()
    printed = PdfReader(io.BytesIO(page.pdf(prefer_css_page_size=True))).pages
    assert len(printed) == len(titles) == page.locator(".sheet").count()

    def page_of(label):
        return printed[next(i for i, title in enumerate(titles) if title.startswith(label))]

    assert "errors in 100" in page_of("Figure 1.7").extract_text()  # an interactive's axis
    assert "exponent is smallest" in page_of("Proof of Theorem 1.3").extract_text()
    # A formula is drawn in outlines, and words are not.
    outlines = [page_of(one).get_contents().get_data().count(b" c\n") for one in ("Last", "Lemma")]
    assert outlines[1] > outlines[0] + 100


def test_the_index_and_the_outlines_lead_to_a_lecture(visit, site):
    page = visit((site / "slides" / "index.html").as_uri(), width=390)
    assert page.get_by_role("link", name="Second lecture").count() == len(CHAPTERS)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.context.set_default_timeout(PATIENCE)
    page.goto((site / "lectures.html").as_uri())
    page.locator("article").get_by_role("link", name="Slides", exact=True).nth(1).click()
    page.wait_for_selector(READY, state="attached")
    assert page.evaluate(HERE) == "lecture-2"
    page.locator("section.present").get_by_role("link", name="The chapter").click()
    expect(page).to_have_url((site / f"{CHAPTERS[0]}.html").as_uri())

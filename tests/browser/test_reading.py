"""Reading a chapter on the site: its opening, predictions, checks, code, links and drawers."""

import pytest
from playwright.sync_api import expect
from reading import CHAPTERS

from tools import chapters

FIRST = CHAPTERS[0]


@pytest.mark.parametrize("width", [390, 1280])
@pytest.mark.parametrize("name", CHAPTERS)
def test_a_chapter_opens_on_a_control_and_figures_outweigh_code(read, name, width):
    page = read(name, width=width)
    control, objectives = (
        page.locator(part).first.bounding_box()["y"] for part in (".gb-control", ".in-this-chapter")
    )
    assert control < min(850, objectives)
    page.evaluate(
        "document.querySelectorAll('.answer').forEach((a) => a.classList.add('revealed'))"
    )
    code, figures = (
        sum(one.bounding_box()["height"] for one in page.locator(f"article {part}:visible").all())
        for part in ("pre", "figure")
    )
    assert 0 < 2 * code < figures


def test_a_choice_must_be_made_before_it_is_committed_and_is_remembered(read):
    page = read(FIRST)
    box, answer = page.locator(".predict").first, page.locator("#figure-1-3")
    box.get_by_role("button", name="Commit").click()
    expect(answer).to_be_hidden()
    box.get_by_role("radio").nth(1).check()
    box.get_by_role("button", name="Commit").click()
    expect(answer).to_be_visible()
    expect(page.locator("#table-1-3")).to_be_hidden()  # the next prediction's
    page.reload()
    expect(answer).to_be_visible()
    expect(box.get_by_role("radio").nth(1)).to_be_checked()
    expect(box.get_by_role("radio").first).to_be_disabled()
    box.get_by_role("button", name="Hide it again").click()
    expect(answer).to_be_hidden()
    box.get_by_role("button", name="Skip").click()
    expect(answer).to_be_visible()


def test_without_scripts_and_on_paper_nothing_is_hidden(site, visit, read):
    page = visit((site / f"{FIRST}.html").as_uri(), java_script_enabled=False)
    expect(page.locator("#figure-1-3")).to_be_visible()
    page = read(FIRST)
    page.emulate_media(media="print")
    expect(page.locator("#figure-1-3")).to_be_visible()


def test_predictions_work_where_storage_is_refused(site, serve, visit):
    page = visit("about:blank", strict=False)  # the theme's own scripts fail there
    page.add_init_script(
        "Object.defineProperty(window, 'localStorage', { get() { throw Error(); } })"
    )
    page.goto(f"{serve(site)}/{FIRST}.html")
    page.locator(".predict").last.get_by_role("button", name="Skip").click()
    expect(page.locator("#table-1-4")).to_be_visible()


def test_back_returns_to_where_the_reader_was(read):
    page = read(FIRST)
    page.locator(".page-toc").get_by_role("link", name="Vacuous bounds").click()
    page.evaluate("scrollBy(0, 700)")
    expect(page.locator("#vacuous-bounds > h2")).not_to_be_in_viewport()
    page.locator(".page-toc").get_by_role("link", name="Summary").click()
    expect(page.locator("#summary > h2")).to_be_in_viewport()
    page.go_back()
    expect(page.locator("#figure-1-13")).to_be_in_viewport()
    expect(page.locator("#vacuous-bounds > h2")).not_to_be_in_viewport()


def test_a_link_into_an_answer_uncovers_it(site, serve, visit):
    page = visit(f"{serve(site)}/{FIRST}.html#table-1-4")
    expect(page.locator("#table-1-4 table")).to_be_visible()
    expect(page.locator("#table-1-4 table")).to_be_in_viewport()
    expect(page.locator("#table-1-3")).to_be_hidden()


def test_a_mark_opens_its_check_and_code_can_be_copied(read):
    page = read(FIRST, permissions=["clipboard-read", "clipboard-write"])
    card = page.locator("#check-1")
    expect(card).to_be_hidden()
    page.locator("p", has_text="Both get there.").get_by_role("button").press("Enter")
    expect(card).to_be_in_viewport()
    expect(card.locator("li")).to_contain_text("both networks fit their sample")
    card.locator(".copybtn").click()
    copied = page.evaluate("navigator.clipboard.readText()")
    source = "\n".join(cell["source"] for cell in chapters.find()[0].read()["cells"])
    assert copied.startswith('claim("both networks') and copied.strip() in source
    page.keyboard.press("Escape")
    expect(card).to_be_hidden()


def test_a_solution_opens_from_its_link_each_time(read):
    page = read(FIRST)
    table = page.locator("details:has(#solution-1-1) table")
    for _ in range(2):
        expect(table).to_be_hidden()
        page.locator("#exercise-1-1").get_by_role("link", name="Solution").click()
        expect(table).to_be_visible()
        expect(page.locator("#solution-1-1")).to_be_in_viewport()
        page.locator("#solution-1-1").click()


def test_the_chapter_list_opens_on_a_phone(read):
    page = read("index", width=390, has_touch=True)
    link = page.locator(f".bd-docs-nav a[href='{CHAPTERS[1]}.html']")
    expect(link).not_to_be_in_viewport()
    page.locator("button.primary-toggle:visible").tap()
    link.tap()
    page.wait_for_url(f"**/{CHAPTERS[1]}.html")


def test_the_contents_drawer_closes_after_a_choice(read):
    page = read(FIRST, width=390, has_touch=True)
    page.locator("button.secondary-toggle:visible").tap()
    page.locator("dialog[open]").get_by_role("link", name="Summary").tap()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("#summary > h2")).to_be_in_viewport()


def test_code_that_begins_to_scroll_can_be_reached_by_keyboard(read):
    page = read("running", width=800)
    code = page.locator("article pre").first
    expect(code).to_have_attribute("tabindex", "-1")
    page.wait_for_timeout(1000)  # until the theme has made its own, delayed check
    code.evaluate("(e) => { e.style.cssText = 'width: 100px; white-space: pre'; }")
    expect(code).to_have_attribute("tabindex", "0")

"""What the tests of the slides measure in the browser."""

READY = ".reveal.ready"
BAD_TEX = '[data-mjx-error], [fill="red"]'
# Every slide is laid out at once and unscaled, as when it was fitted. Sizes are then in points.
SPREAD = """() => {
  document.querySelector('.reveal').classList.add('measuring');
  document.querySelector('.slides').style.transform = 'none';
}"""
# What leaves its slide's body, or lies over the words beside it.
SPILLS = """(slide) => {
  const body = slide.querySelector('.body').getBoundingClientRect();
  const [shown, words] = ['.shown', '.words'].map((kind) => slide.querySelector(kind));
  const drawn = '.main > *, .before, li, td, p, .tex svg:not(svg *), .gb-widget, .gb-control > *';
  return [...slide.querySelectorAll(`.body :is(${drawn})`)].some((one) => {
    const box = one.getBoundingClientRect();
    const room = one.closest('.figure .shown') ? shown.getBoundingClientRect() : body;
    const past = [room.left - box.left, box.right - room.right, box.bottom - room.bottom];
    return box.width > 0 && Math.max(...past) > 3;
  });
}"""
# The size of the smallest type in each kind of place.
SMALLEST = """(slide) => {
  const sizes = {};
  const walker = document.createTreeWalker(slide.querySelector('.body'), NodeFilter.SHOW_TEXT);
  for (let text; (text = walker.nextNode());) {
    const one = text.parentElement.closest('.tex') ?? text.parentElement;
    if (!text.data.trim() || one.closest('sup, sub, code') || !one.checkVisibility()) continue;
    const size = parseFloat(getComputedStyle(one).fontSize);
    const scale = one.getScreenCTM?.();
    const places = { '.gb': 'figure', '.listing': 'code', 'table, .lead, .display, pre': 'small' };
    const place = places[Object.keys(places).find((kind) => one.closest(kind))] ?? 'text';
    const seen = size * (scale ? Math.hypot(scale.a, scale.b) : one.currentCSSZoom);
    sizes[place] = Math.min(sizes[place] ?? 99, seen);
  }
  return sizes;
}"""
SURVEY = f"""() => Reveal.getSlides().map((slide, i) => ({{
  name: `${{i + 1}} ${{slide.querySelector('header').textContent}}`,
  spills: ({SPILLS})(slide),
  sizes: ({SMALLEST})(slide),
  broken: slide.querySelector('.sheet :is({BAD_TEX}, .tex:not(:has(svg)))') !== null,
}}))"""
# Puts every control at one end, and gives the slides that are then too full.
AT_AN_END = f"""(last) => {{
  for (const input of document.querySelectorAll('.gb-widget input[type=range]')) {{
    input.value = last ? input.max : 0;
    input.dispatchEvent(new Event('input'));
  }}
  for (const group of document.querySelectorAll('.gb-choices')) {{
    [...group.querySelectorAll('input')].at(-last).click();
  }}
  return [...document.querySelectorAll('section.live')].filter({SPILLS}).map((slide) => slide.id);
}}"""
# The captions and remarks that the build wrote, and that fitting the slides has dropped or hidden.
LOST = """(source) => {
  const words = (one) => {
    const copy = one.cloneNode(true);
    copy.querySelectorAll('.tex').forEach((formula) => formula.remove());
    return copy.textContent;
  };
  const said = (page) => [...page.querySelectorAll(':is(.lead, .finding, .before, .remarks) p')];
  const shown = new Set(said(document).filter((one) => one.checkVisibility()).map(words));
  const written = said(new DOMParser().parseFromString(source, 'text/html')).map(words);
  return written.filter((one) => !shown.has(one));
}"""

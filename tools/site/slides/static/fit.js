// Makes each slide fit, before reveal.js starts. Type shrinks a little, to a size that a hall can
// still read, and then the slide is divided. A pixel here is a point on a slide 13⅓ inches wide.

const SIZES = { // of the type, from the largest to the least
  statement: [25, 23, 22, 21, 20, 19], exercise: [23, 21, 19], table: [24, 22, 20, 18, 17, 16], code: [20, 18, 16, 15, 14],
  vote: [26, 24, 22, 20], answer: [24, 22, 21, 20], proof: [24, 22, 21], printed: [24, 22, 20, 18, 17, 16], other: [26, 24, 22, 21],
};
const LEAST_FORMULA = 16;
const LEAST_SCALE = 1.3; // of a drawing, at which its labels are of about 14 pixels
const MOST_WORDS = 60; // of the remarks on one figure or table
const LEAST_ZOOM = 0.85; // of an interactive

const frames = async (count) => { while (count--) await new Promise((done) => { requestAnimationFrame(done); setTimeout(done, 200); }); };
const spills = (box) => box.scrollHeight > box.clientHeight + 1 || box.scrollWidth > box.clientWidth + 1;
const bodyOf = (slide) => slide.querySelector(".body");
const wordsSpill = (slide) => slide.querySelector(".words").offsetHeight > slide.querySelector(".main").clientHeight;

// A formula stands on one line if there is room, and shrinks if it is too wide even in several.
function fitFormulas(slide) {
  for (const formula of slide.querySelectorAll(".sheet .display")) {
    const forms = [...formula.children];
    const width = (form) => form.querySelector("svg").getBoundingClientRect().width;
    formula.style.fontSize = "";
    forms.forEach((form) => { form.hidden = false; });
    const chosen = forms.findLast((form) => 0.88 * width(form) <= formula.clientWidth) ?? forms[0];
    forms.forEach((form) => { form.hidden = form !== chosen; });
    const share = formula.clientWidth / width(chosen);
    if (share < 1) formula.style.fontSize = `${Math.max(LEAST_FORMULA, 0.99 * share * parseFloat(getComputedStyle(formula).fontSize))}px`;
  }
}

function shrink(slide, sizes) {
  return sizes.some((size) => {
    slide.style.setProperty("--size", `${size}px`);
    fitFormulas(slide);
    return !spills(bodyOf(slide));
  });
}

// What may go to the next slide: a table's rows, or else steps, paragraphs or lines of code.
function partsOf(slide) {
  const parts = slide.querySelector(".sheet :is(.parts, .remarks)");
  const alone = parts?.children.length === 1 && parts.querySelector("tbody, li > ul, li > ol, :scope > :is(ul, ol)");
  return alone || parts || slide.querySelector(".sheet tbody");
}

// Moves the end of a slide to a copy of it. The two are left about equally full, but it is better
// to start at a named step of a proof, or after a blank line of code.
function divide(slide) {
  const parts = [...(partsOf(slide)?.children ?? [])];
  if (parts.length < 2) return null;
  const next = copyOf(slide);
  next.classList.add("continued");
  next.querySelector(".before")?.remove();
  slide.after(next);
  const [body, heights] = [bodyOf(slide), parts.map((part) => part.offsetHeight)];
  const sum = (count) => heights.slice(0, count).reduce((a, b) => a + b, 0);
  const spare = () => body.clientHeight - [...body.children].reduce((total, one) => total + one.offsetHeight + 8, 0);
  const whole = body.clientHeight - spare();
  slide.querySelector(".words")?.replaceChildren(); // they follow the last part
  const room = Math.max(1, sum(parts.length) + spare());
  const share = Math.min(room, whole / Math.max(2, Math.ceil(whole / body.clientHeight)));
  const natural = (count) => parts[count].querySelector(".part") || !parts[count - 1].textContent.trim();
  const cost = (count) => (sum(count) > room ? 1e4 * count : Math.abs(sum(count) - share) - (natural(count) ? 130 : 0));
  const kept = parts.map((_, count) => count).slice(1).reduce((best, count) => (cost(count) < cost(best) ? count : best));
  parts.slice(kept).forEach((part) => part.remove());
  const rest = partsOf(next);
  [...rest.children].slice(0, kept).forEach((part) => part.remove());
  rest.firstElementChild.classList.remove("fragment");
  if (rest.matches("ol")) rest.start += kept;
  return next;
}

// A copy of a slide, to stand beside it. A drawing's parts get new names, since a hidden slide's are not drawn.
function copyOf(slide) {
  const copy = slide.cloneNode(true);
  copy.removeAttribute("id");
  const drawing = copy.querySelector(".gb-figure");
  if (drawing) drawing.innerHTML = drawing.innerHTML.replace(/( id="|href="#|url\(#)/g, "$1more-");
  return copy;
}

// Gives remarks a slide of their own, before or after this one.
function setApart(slide, remarks, side) {
  if (!remarks) return null;
  const other = copyOf(slide);
  other.className = "points";
  remarks.className = "remarks";
  bodyOf(other).replaceChildren(remarks);
  slide[side](other);
  return other;
}

// No remark is dropped, for the last may qualify the first. Those that do not fit, but for `keep`,
// go on to the next slide, which may show the table or the drawing `again`.
function carryOver(slide, tooFull, { keep = 1, again = false } = {}) {
  const finding = slide.querySelector(".finding");
  const rest = finding?.cloneNode();
  const wordy = () => finding.children.length > 1 && finding.textContent.split(/\s+/).length > MOST_WORDS;
  while (finding?.children.length > keep && (wordy() || tooFull())) {
    rest.prepend(finding.lastElementChild);
    if (!finding.children.length) finding.remove();
  }
  if (!rest?.children.length) return null;
  if (!again) return setApart(slide, rest, "after");
  const next = copyOf(slide);
  next.querySelector(".before")?.remove();
  next.querySelector(".words").replaceChildren(rest);
  rest.classList.remove("fragment");
  slide.after(next);
  return next;
}

function withFirstRemark(slide, measure) {
  slide.classList.add("first-remark");
  const measured = measure();
  slide.classList.remove("first-remark");
  return measured;
}

function fitText(slide) {
  const sizes = SIZES[slide.classList[0]] ?? SIZES.other;
  if (shrink(slide, sizes)) return;
  const remarks = (kind, side) => setApart(slide, slide.querySelector(kind), side);
  const apart = slide.matches(".statement, .vote, .answer, .table, .code, .printed") && (remarks(".finding", "after") ?? remarks(".before", "before"));
  const other = apart || divide(slide);
  if (other) [slide, other].forEach(fitText);
  else shrink(slide, [20, 19, 18].filter((size) => size < sizes.at(-1)));
}

// A table's words go below it, or else beside it. One that leaves no room for any is fitted as text.
function fitTable(slide) {
  const fits = (sizes) => sizes.some((size) => [false, true].some((beside) => {
    slide.classList.toggle("beside", beside);
    return shrink(slide, [size]);
  }));
  const crowded = () => !fits(SIZES.table.slice(0, 4));
  const before = withFirstRemark(slide, crowded) && setApart(slide, slide.querySelector(".before"), "before");
  if (before) fitText(before);
  const roomy = withFirstRemark(slide, () => fits(SIZES.table));
  const next = roomy && carryOver(slide, crowded, { again: true });
  if (next) fitTable(next);
  if (fits(SIZES.table)) return;
  slide.classList.remove("beside");
  fitText(slide);
}

// A drawing fills what its words leave, and they go below it or beside it, whichever leaves more.
function fitDrawing(slide) {
  const { width, height } = slide.querySelector(".gb-figure > svg").viewBox.baseVal;
  const scale = (beside) => {
    slide.classList.toggle("beside", beside);
    const room = slide.querySelector(".shown");
    return wordsSpill(slide) ? 0 : Math.min(room.clientWidth / width, room.clientHeight / height);
  };
  const best = () => scale(scale(true) > scale(false));
  const before = withFirstRemark(slide, best) < LEAST_SCALE && setApart(slide, slide.querySelector(".before"), "before");
  if (before) fitText(before);
  const enough = Math.min(LEAST_SCALE, withFirstRemark(slide, best)); // a tall drawing is small in any case
  const next = carryOver(slide, () => best() < enough, { again: true });
  if (next) fitDrawing(next);
  best();
}

// An interactive redraws itself for the width that it is given, so each try takes a few frames.
// Its words stand beside one plot and below several. If room is short its findings go on to the next
// slide, and then it shrinks. A caption that still does not fit goes on the slide before.
async function fitInteractive(slide, widget) {
  const room = slide.querySelector(".shown");
  const tall = () => widget.getBoundingClientRect().height / (room.clientHeight - 6);
  slide.classList.add("live");
  slide.classList.toggle("beside", !widget.matches(".gb-explorer") || widget.querySelectorAll(".gb-plot").length < 2);
  await frames(3);
  const short = () => (slide.matches(".beside") ? wordsSpill(slide) : tall() > 1.12);
  const after = carryOver(slide, short, { keep: 0 });
  const before = (slide.matches(".beside") ? short() : tall() > 1 / LEAST_ZOOM) && setApart(slide, slide.querySelector(".lead"), "before");
  [before, after].filter(Boolean).forEach(fitText);
  for (let zoom = 1; tall() > 1 && zoom > LEAST_ZOOM;) {
    zoom = Math.max(LEAST_ZOOM, zoom / tall() - 0.01);
    widget.style.zoom = zoom;
    await frames(3);
  }
}

async function fitAll(slides) {
  await Promise.all(["1em Inter", "italic 1em Inter", "1em Literata", "italic 1em Literata", '1em "JetBrains Mono"']
    .map((font) => document.fonts.load(font, "aα")));
  const pending = [];
  for (const slide of slides) {
    const title = slide.querySelector("h2");
    if (title?.offsetHeight > 50) title.classList.add("long");
    const [widget, drawing] = [".gb-widget", ".gb-figure > svg"].map((kind) => slide.querySelector(kind));
    if (widget) pending.push(fitInteractive(slide, widget));
    else if (drawing) fitDrawing(slide);
    else if (slide.matches(".table")) fitTable(slide);
    else fitText(slide);
  }
  await Promise.all(pending);
}

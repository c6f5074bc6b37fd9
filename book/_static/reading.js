// Small repairs for reading: links into folds, the drawers on a phone, and what is too wide for it.

// Opens whatever hides the place that the address names, and returns that place.
function uncover() {
  const target = document.getElementById(location.hash.slice(1));
  target?.closest("details")?.setAttribute("open", "");
  target?.closest(".answer")?.dispatchEvent(new Event("wanted"));
  return target;
}

const land = () => uncover()?.scrollIntoView();

// Search names in `found` the words that it matched in the paragraph.
function highlightFound() {
  const words = new URLSearchParams(location.search).get("found")?.split(" ") ?? [];
  const paragraph = document.getElementById(location.hash.slice(1));
  if (!words.length || !paragraph || !CSS.highlights) return;
  const found = new Highlight();
  const walker = document.createTreeWalker(paragraph, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    for (const { 0: word, index } of node.data.matchAll(/[\p{L}\p{N}]+(?:\.\d+)?(?:['’]s\b)?/gu)) {
      if (!words.includes(word)) continue;
      found.add(new StaticRange({ startContainer: node, startOffset: index, endContainer: node, endOffset: index + word.length }));
    }
  }
  CSS.highlights.set("found", found);
}

// MathJax never breaks a formula in a line. One that is too wide breaks, or failing that scrolls.
function fitFormulas(within = document) {
  const formulas = [...within.querySelectorAll("article span.math")];
  const tooWide = (one) => one.getBoundingClientRect().width > one.closest("p, td, th, h2, h3, div").clientWidth + 1;
  formulas.forEach((one) => one.classList.remove("breaks", "scrolls"));
  const wide = formulas.filter(tooWide);
  wide.forEach((one) => one.classList.add("breaks"));
  for (const one of wide.filter(tooWide)) {
    one.classList.replace("breaks", "scrolls");
    one.tabIndex = 0;
  }
}

function labelWideTables() {
  for (const table of document.querySelectorAll("article table.table")) {
    const headings = [...table.querySelectorAll("th")].map((cell) => cell.textContent.trim());
    if (headings.length < 4) continue;
    const cells = [...table.querySelectorAll("td")].map((cell) => cell.textContent.trim());
    if (headings.length < 6 && cells.every((text) => text.length <= 8)) continue; // a small grid fits a phone
    table.classList.add("wide");
    table.parentElement.classList.add("wide-part");
    for (const cell of table.querySelectorAll("td")) {
      if (headings[cell.cellIndex]) cell.dataset.heading = `${headings[cell.cellIndex]}:`;
    }
  }
}

// What scrolls must be reachable by keyboard. The theme checks only when the window is resized,
// which misses the sidebar's folding, and can catch the layout before it has settled.
function watchScrolling() {
  const observer = new ResizeObserver((entries) => {
    for (const { target } of entries) if (target.scrollWidth > target.clientWidth) target.tabIndex = 0;
  });
  document.querySelectorAll("pre, .shown, .pst-scrollable-table-container").forEach((one) => observer.observe(one));
}

// Back returns to where a link was followed from. By itself it would go to the earlier hash's target.
addEventListener("hashchange", () => {
  const scrolled = history.state?.scrolled;
  if (scrolled === undefined) land();
  else scrollTo(0, scrolled);
});
// A click is watched too, since a link to where the address already points changes no hash.
addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link || link.pathname !== location.pathname) return;
  history.replaceState({ scrolled: scrollY }, "");
  link.closest("dialog")?.close();
  if (link.hash && link.hash === location.hash) land();
});
addEventListener("toggle", (event) => event.target.matches(".solution[open]") && fitFormulas(), true);

addEventListener("DOMContentLoaded", () => {
  labelWideTables();
  watchScrolling();
  setTimeout(uncover); // after predict.js has built its boxes
});

// Typesetting, fonts and figures all move the page, so a link is followed again when they are done,
// unless the reader has moved on, or has come back to a place that the browser remembers.
let following = performance.getEntriesByType("navigation")[0]?.type === "navigate";
for (const kind of ["wheel", "touchstart", "keydown", "pointerdown"]) addEventListener(kind, () => { following = false; });

addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  await document.fonts.ready;
  fitFormulas();
  highlightFound();
  if (following) land();
  let fitted = innerWidth;
  addEventListener("resize", () => {
    if (innerWidth !== fitted) fitFormulas();
    fitted = innerWidth;
  });
});

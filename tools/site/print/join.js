// Makes one book of the site's pages. tools/site/pdf.py runs this once they are typeset.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// A link that will show its target's page number. Chromium tells the page only of what is linked to.
const folio = (id, className = "") => make("a", { href: `#${id}`, className: `folio ${className}` }, "000");

// The id of a point at the end of `element`. A line's own box can reach above the top of its page,
// and Chromium then reports the page before.
let points = 0;
const pointIn = (element) => element.appendChild(make("span", { id: `point-${points += 1}`, className: "point" })).id;

// Each page's anchors get its name in front. Links to other files of the site become plain text.
function joinLinks() {
  const parts = all(".printed");
  for (const part of parts) {
    for (const one of all(":is(section, div.box, figure, p, tr, summary, a, span, dt)[id]", part)) one.id = `${part.id}--${one.id}`;
    for (const link of all('a[href]:not([href*=":"])', part)) {
      const [file, anchor] = link.getAttribute("href").split("#");
      const page = file ? file.replace(/\.html$/, "") : part.id;
      if (parts.some((other) => other.id === page)) link.href = anchor ? `#${page}--${anchor}` : `#${page}`;
      else link.removeAttribute("href");
    }
  }
}

// The feedback of every choice moves to the back of the book, with the right one first.
function gatherAnswers() {
  const back = document.getElementById("answers");
  for (const questions of all(".questions")) {
    const chapter = questions.closest(".printed");
    const section = make("section", { id: `answers--${chapter.id}` }, make("h2", {}, chapter.querySelector("h1").textContent));
    for (const [index, question] of all(".question", questions).entries()) {
      const entry = make("div", { className: "answers-to-one" });
      for (const why of [...all(".why.right", question), ...all(".why.wrong", question)]) {
        const letter = why.closest(".choice").querySelector("button").textContent;
        why.querySelector("strong").textContent = why.matches(".right") ? `${index + 1}. ${letter}.` : `Not ${letter}.`;
        why.hidden = false;
        entry.append(why);
      }
      section.append(entry);
    }
    questions.querySelector(".how").replaceChildren("Each has one right answer. The answers are on page ", folio(pointIn(section.firstChild)), ".");
    back.append(section);
  }
}

function listSections() {
  for (const chapter of all(".printed.chapter")) {
    const entries = all("section > h2", chapter).map((heading) => {
      const title = make("a", { href: `#${heading.parentElement.id}` }, ...heading.cloneNode(true).childNodes);
      return make("div", { className: "entry minor" }, title, folio(pointIn(heading)));
    });
    document.querySelector(`.contents-page [href="#${chapter.id}"]`).parentElement.after(...entries);
  }
}

// Paper does not scroll. What is too wide shrinks, and so does a figure too tall to share a page with its caption.
function fit() {
  const TALLEST = 940; // pixels
  const shrink = (element, ratio) => { element.style.zoom = getComputedStyle(element).zoom * ratio; };
  const wide = all("table, div.math > mjx-container, pre.result").map((one) => [one, one.parentElement.clientWidth / one.scrollWidth]);
  const tall = all("figure.figure-shown > .shown").map((one) => {
    const [picture, whole] = [one, one.parentElement].map((part) => part.getBoundingClientRect().height);
    return [one, (TALLEST - (whole - picture)) / picture];
  });
  for (const [element, ratio] of [...wide, ...tall]) if (ratio < 0.995) shrink(element, ratio);
}

function join() {
  joinLinks();
  all("details.solution").forEach((one) => { one.open = true; });
  gatherAnswers();
  listSections();
  fit();
}

// `pages` has the page of each anchor. An entry of the index names a page once, or once for each result on it.
function number(pages) {
  for (const link of all(".folio")) {
    const anchor = link.getAttribute("href").slice(1);
    if (!(anchor in pages)) throw new Error(`${anchor} is on no page`);
    link.textContent = pages[anchor];
  }
  for (const entry of all("#book-index p")) {
    const byPage = Map.groupBy(all(".place", entry), (place) => place.querySelector(".folio").textContent);
    all(".place", entry).forEach((place) => place.remove());
    for (const page of [...byPage.keys()].sort((a, b) => a - b)) {
      const noted = byPage.get(page).filter((place) => place.matches(".noted"));
      entry.append(...(noted.length ? noted : byPage.get(page).slice(0, 1)));
    }
  }
}

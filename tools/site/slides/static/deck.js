// Starts a deck: sets its mathematics, fits its slides, and hands them to reveal.js.

const formulas = new Map(); // most are a letter or two, and come many times

function set(tex, display) {
  const key = `${display} ${tex}`;
  if (!formulas.has(key)) formulas.set(key, MathJax.tex2svg(tex, { display }));
  return formulas.get(key).cloneNode(true);
}

function typeset(within) {
  for (const one of within.querySelectorAll(".tex:not(:has(svg))")) {
    const [tex, display, line] = [one.textContent, one.matches(".display"), one.dataset.oneLine];
    one.replaceChildren(set(tex, display));
    if (line && !one.closest(".notes")) one.append(set(line, true)); // fit.js keeps one of the two
  }
}

// The notes are copied to a window that has none of our styles, when their slide is reached.
function typesetNotes(slide) {
  const notes = slide.querySelector(".notes");
  typeset(notes);
  notes.querySelectorAll("mjx-assistive-mml").forEach((one) => one.remove());
  notes.querySelectorAll(".display").forEach((one) => { one.style.cssText = "display:block;text-align:center"; });
  notes.querySelectorAll("a").forEach((one) => one.replaceWith(...one.childNodes));
}

// A control that has the focus keeps the arrows. A clicker sends Page Up and Page Down, which
// always turn the slide, and Esc gives the arrows back.
function shareKeys(event) {
  const control = document.activeElement.closest(".gb-widget, .choices") && document.activeElement;
  const turn = { PageDown: Reveal.next, PageUp: Reveal.prev }[event.key];
  if (control && (turn || event.key === "Escape")) {
    control.blur();
    turn?.();
  } else if ((event.ctrlKey || event.metaKey) && event.key === "p" && !Reveal.isPrintView()) {
    location.search += "&print-pdf";
  } else return;
  event.preventDefault();
  event.stopPropagation();
}

async function start() {
  await MathJax.startup.promise;
  document.head.append(MathJax.svgStylesheet());
  document.querySelectorAll(".sheet").forEach(typeset);
  const slides = () => [...document.querySelectorAll(".slides > section")];
  await fitAll(slides());
  slides().forEach((slide, i) => slide.querySelector("footer").insertAdjacentHTML("beforeend", `<span class="number">${i + 1}</span>`));
  const answers = document.querySelectorAll(".slides > .answer");
  document.querySelectorAll(".slides > .vote").forEach((vote, i) => countHands(vote, answers[i]));
  if (location.search.includes("showNotes")) slides().forEach(typesetNotes);
  document.querySelector(".reveal").classList.remove("measuring");

  addEventListener("keydown", shareKeys, { capture: true });
  for (const name of ["ready", "slidechanged"]) Reveal.on(name, ({ currentSlide }) => typesetNotes(currentSlide));
  Reveal.on("slidechanged", ({ previousSlide }) => {
    previousSlide?.querySelector(":focus")?.blur();
    previousSlide?.querySelector(".gb-playing")?.click();
  });
  await Reveal.initialize({
    width: 960, height: 540, margin: 0, minScale: 0.1, maxScale: 8, center: false,
    hash: true, transition: "none", controls: false,
    scrollActivationWidth: null, pdfSeparateFragments: false, pdfMaxPagesPerSlide: 1, viewDistance: 2,
    plugins: [RevealNotes],
  });
}

addEventListener("DOMContentLoaded", start); // by now the interactives have been drawn

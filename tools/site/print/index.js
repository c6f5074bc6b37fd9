// Writes the index. tools/site/index.py chooses its entries, and this finds their places.
const NOT_PROSE = ".in-this-chapter, .questions, .fold, .shown, [popover], table";
const plain = (text) => text.replace(/\$.*?\$[.,]?/g, "").replaceAll("’", "'").replace(/\s+/g, " ").trim();

// The first element of a kind that has these words. Formulas are not compared.
function withText(selector, text, page) {
  return all(selector, page).find((one) => {
    const copy = one.cloneNode(true);
    all(".math", copy).forEach((formula) => formula.remove());
    return plain(copy.textContent) === plain(text) && !one.closest(NOT_PROSE);
  });
}

// The first use of a term in the prose, wrapped so that it can be linked to.
function firstUse(term, page) {
  const pattern = new RegExp(`(?<![\\p{L}-])${RegExp.escape(term)}`, "iu");
  const walker = document.createTreeWalker(page, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const { currentNode: node, currentNode: { parentElement: around } } = walker;
    const found = pattern.exec(node.data.replace(/\s/g, " ").replaceAll("’", "'"));
    if (!found || !around.closest("p") || around.closest(NOT_PROSE)) continue;
    const [range, mark] = [new Range(), make("span", {})];
    range.setStart(node, found.index);
    range.setEnd(node, found.index + found[0].length);
    range.surroundContents(mark);
    return mark;
  }
  return null;
}

const FINDERS = {
  bold: (text, page) => withText("p strong", text, page),
  heading: (text, page) => withText("h2, h3", text, page),
  words: firstUse,
};

// Returns the places that it could not find. Those on a page that is not printed are left out.
function writeIndex(entries) {
  const [list, lost] = [make("div", { className: "columns" }), []];
  for (const { term, under, opens, places, see } of entries) {
    const line = make("p", { className: under ? "under" : opens ? "new-letter" : "" }, term);
    for (const { page, kind, text, note } of places.filter((one) => document.getElementById(one.page))) {
      const element = FINDERS[kind](text, document.getElementById(page));
      if (!element) {
        lost.push(`“${text}” in ${page}`);
        continue;
      }
      if (kind !== "heading" && text.length < 40) element.style.whiteSpace = "nowrap"; // so that all of it is on one page
      const link = folio(pointIn(element), page === "glossary" ? "in-glossary" : "");
      line.append(make("span", { className: note ? "place noted" : "place" }, ", ", link, note && ` (${note.replace(" ", "\u00a0")})`));
    }
    if (see) line.append(", ", make("i", {}, "see"), ` ${see}`);
    list.append(line);
  }
  document.getElementById("book-index").append(list);
  return lost;
}

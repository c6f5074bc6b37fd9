// A show of hands. The slide after a vote recalls the count, and so does its answer.

function countHands(slide, answer) {
  const rows = [...slide.querySelectorAll(".choices > li")];
  const recalled = Object.assign(document.createElement("span"), { className: "recalled" });
  slide.nextElementSibling?.querySelector("footer").append(recalled);
  const hands = (row) => Math.max(0, Math.floor(row.querySelector("input").valueAsNumber) || 0);

  function show() {
    const counts = rows.map(hands);
    const total = counts.reduce((sum, count) => sum + count, 0);
    for (const list of [rows, answer?.querySelectorAll(".choices > li") ?? []]) {
      list.forEach((row, i) => row.style.setProperty("--share", `${(100 * counts[i]) / (total || 1)}%`));
    }
    answer?.querySelectorAll(".hands").forEach((one, i) => { one.textContent = total ? counts[i] : ""; });
    const tally = counts.map((count, i) => `${"ABCDEFGH"[i]} ${count}`).join(" · ");
    recalled.textContent = total ? `Your vote: ${tally}` : "";
  }

  for (const row of rows) {
    row.addEventListener("input", show);
    // Space presses a button here, and does not turn the slide.
    row.addEventListener("keydown", (event) => event.key === " " && event.stopPropagation());
    row.addEventListener("click", (event) => {
      if (event.target.matches("input, a")) return;
      row.querySelector("input").value = Math.max(0, hands(row) + (event.target.matches(".fewer") ? -1 : 1));
      if (event.detail) document.activeElement.blur(); // after a mouse, the keys stay with the deck
      show();
    });
  }
}

"use strict";

// Sort a table by a column. Cells with no figure stay last, either way up.
function sortBy(table, column, order) {
  const sign = order === "ascending" ? 1 : -1;
  const compare = (one, other) => {
    if (!("value" in one.dataset)) return sign * one.firstChild.textContent.localeCompare(other.firstChild.textContent);
    const [a, b] = [Number(one.dataset.value), Number(other.dataset.value)];
    return Number.isNaN(a) - Number.isNaN(b) || sign * (a - b) || 0;
  };
  const body = table.tBodies[0];
  body.append(...[...body.rows].sort((one, other) => compare(one.cells[column], other.cells[column])));
  for (const heading of table.tHead.rows[0].cells) heading.ariaSort = heading.cellIndex === column ? order : null;
}

for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => {
    const heading = button.parentElement;
    const order = { ascending: "descending", descending: "ascending" }[heading.ariaSort] ?? button.dataset.first;
    // A track has a table for each population, and they keep the same order.
    const scope = button.closest("section") ?? document;
    for (const table of scope.querySelectorAll(".standings")) sortBy(table, heading.cellIndex, order);
  });
}

for (const select of document.querySelectorAll("select")) {
  select.addEventListener("change", () => {
    for (const view of select.closest("section").querySelectorAll("[data-population]")) {
      view.hidden = view.dataset.population !== select.value;
    }
  });
}

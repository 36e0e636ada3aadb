"use strict";

// The address says what is on show, as #track=tips&population=noisy&sort=regret&order=ascending, so Back and links work.
const sections = [...document.querySelectorAll("section")];
const unsorted = new Map([...document.querySelectorAll(".standings tbody")].map((body) => [body, [...body.rows]]));
const entryLinks = document.querySelectorAll("a[href^='entries/']");

function readAddress() {
  const state = new URLSearchParams(location.hash.slice(1));
  const section = sections.find(({ id }) => id === state.get("track") || state.has(id)) ?? sections[0];
  return { state, section };
}

function go(changes) {
  const { state, section } = readAddress();
  const kept = ["population", "sort", "order"].filter((key) => state.has(key)).map((key) => [key, state.get(key)]);
  location.hash = new URLSearchParams({ ...(section && { track: section.id }), ...Object.fromEntries(kept), ...changes });
}

// Each division is sorted apart. Cells with no figure stay last, either way up.
function sortBy(table, name, order) {
  const headings = [...table.tHead.rows[0].cells];
  const column = headings.findIndex((heading) => heading.querySelector("button")?.textContent === name);
  const sign = order === "ascending" ? 1 : -1;
  const compare = (one, other) => {
    if (!("value" in one.dataset)) return sign * one.firstChild.textContent.localeCompare(other.firstChild.textContent);
    const [a, b] = [Number(one.dataset.value), Number(other.dataset.value)];
    return Number.isNaN(a) - Number.isNaN(b) || sign * (a - b) || 0;
  };
  for (const body of table.tBodies) {
    const rows = unsorted.get(body).filter((row) => row.className !== "group");
    body.append(...(column < 0 ? rows : rows.sort((one, other) => compare(one.cells[column], other.cells[column]))));
  }
  for (const heading of headings) heading.ariaSort = heading.cellIndex === column ? order : null;
  // A narrow screen hides the later columns, but never the one that orders the rows.
  for (const cell of table.querySelectorAll("th, td")) cell.classList.toggle("sorted", cell.cellIndex === column);
  table.deleteCaption();
  if (column >= 0) table.createCaption().textContent = `Sorted by ${name}, ${order}`;
}

function show() {
  const { state, section } = readAddress();
  for (const other of sections) other.hidden = other !== section;
  for (const link of document.querySelectorAll(".tracks a")) link.ariaCurrent = link.hash === `#track=${section.id}` ? "page" : null;
  const scope = section ?? document;
  const views = [...scope.querySelectorAll("[data-population]")];
  const shown = views.find((view) => view.dataset.population === state.get("population")) ?? views[0];
  for (const view of views) view.hidden = view !== shown;
  for (const select of scope.querySelectorAll("select")) select.value = shown.dataset.population;
  const order = state.get("order") === "ascending" ? "ascending" : "descending";
  for (const table of scope.querySelectorAll(".standings")) sortBy(table, state.get("sort"), order);
  // An entry's page is told what was on show, for its link back.
  for (const link of entryLinks) link.search = state;
}

for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => {
    const flipped = { ascending: "descending", descending: "ascending" }[button.parentElement.ariaSort];
    go({ sort: button.textContent, order: flipped ?? button.dataset.first });
    show();
  });
}
for (const select of document.querySelectorAll("select")) {
  select.addEventListener("change", () => {
    go({ population: select.value });
    show();
  });
}
if (location.search) for (const link of document.querySelectorAll("#back")) link.hash = location.search.slice(1);
addEventListener("hashchange", show);
show();

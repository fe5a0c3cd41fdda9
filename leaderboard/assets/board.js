"use strict";
// Sorting and filtering. The tables are complete without it.

function rowsOf(body) {
  return [...body.querySelectorAll("tr:not(.group)")];
}

function sortBy(table, heading) {
  const { sort } = heading.dataset;
  const was = heading.getAttribute("aria-sort");
  const ascending = was ? was === "descending" : sort !== "down";
  for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");

  const text = (row) => row.cells[heading.cellIndex].textContent;
  const direction = ascending ? 1 : -1;
  const compare = (a, b) => {
    if (sort === "text") return direction * text(a).localeCompare(text(b), "en", { numeric: true });
    // The first number in the cell: a score before its interval, or the best rank of a range.
    const [x, y] = [a, b].map((row) => parseFloat(row.cells[heading.cellIndex].firstChild?.textContent));
    return isNaN(x) - isNaN(y) || direction * (x - y) || 0;
  };
  for (const body of table.tBodies) body.append(...rowsOf(body).sort(compare));
}

function filter(board, form) {
  const wanted = form.elements.text.value.trim().toLowerCase();
  const group = form.elements.group.value;
  const bodies = [...board.querySelectorAll("tbody")];
  for (const body of bodies) {
    const rows = rowsOf(body);
    for (const row of rows) row.hidden = !row.cells[1].textContent.toLowerCase().includes(wanted);
    const chosen = "context" in body.dataset
      ? form.elements.context.checked
      : !group || body.dataset.group === group;
    body.hidden = !chosen || rows.every((row) => row.hidden);
  }
  board.querySelector(".empty").hidden = bodies.some((body) => !body.hidden);
}

for (const board of document.querySelectorAll(".board")) {
  const table = board.querySelector("table");
  for (const heading of table.querySelectorAll("[data-sort]")) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    button.addEventListener("click", () => sortBy(table, heading));
    heading.append(button);
  }
  const form = board.querySelector(".filters");
  form.hidden = false;
  form.addEventListener("input", () => filter(board, form));
  form.addEventListener("submit", (event) => event.preventDefault());
}

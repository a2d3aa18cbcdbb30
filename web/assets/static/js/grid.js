// Opens the rows of lists and data grids.
import { all, byId, element, on } from "./page.js";

on("click", "tbody tr", (row, event) => {
  if (event.target.closest("a, button, input, select, label, .menu") || String(getSelection())) return;
  const opener = row.querySelector("[data-row]");
  opener?.focus({ preventScroll: true });
  opener?.dispatchEvent(new MouseEvent("click", event));
});

const copy = (node) => node.cloneNode(true);

on("click", ".grid [data-row]", (button) => {
  const headings = all("th", button.closest("table")).slice(1);
  const cells = all("td", button.closest("tr")).slice(1);
  const list = byId("row-panel").querySelector("dl");
  list.replaceChildren(...cells.flatMap((cell, i) => [
    element("dt", {}, ...all("span", headings[i]).map(copy)),
    element("dd", {}, copy(cell.querySelector("template")?.content ?? cell.firstElementChild)),
  ]));
  byId("row-panel-title").textContent = `Row ${button.textContent}`;
  byId("row-panel").showModal();
  list.scrollTop = 0;
});

// Searches a list of rows to tick, and ticks all or none of those in view.
import { all, on } from "./page.js";

function count(list) {
  list.querySelector("[data-ticked]").textContent = all("tbody :checked", list).length.toLocaleString("en");
}

on("input", "[data-tick-list] [type=search]", (search) => {
  const list = search.closest("[data-tick-list]");
  const words = search.value.toLowerCase().split(/\s+/);
  for (const row of all("tbody tr", list)) {
    row.hidden = !words.every((word) => row.dataset.name.toLowerCase().includes(word));
  }
  list.querySelector("[data-no-match]").hidden = all("tbody tr:not([hidden])", list).length > 0;
});

on("click", "[data-tick]", (button) => {
  const list = button.closest("[data-tick-list]");
  for (const box of all("tbody tr:not([hidden]) [type=checkbox]:enabled", list)) box.checked = button.dataset.tick === "true";
  count(list);
});

on("change", "[data-tick-list]", count);
addEventListener("pageshow", () => all("[data-tick-list]").forEach(count));

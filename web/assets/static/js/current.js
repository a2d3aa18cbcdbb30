// Brings the current tab, or the current table of a lineage, into view where a narrow screen has no room for all.
import { all } from "./page.js";

function middle(element) {
  const { left, right } = element.getBoundingClientRect();
  return (left + right) / 2;
}

for (const current of all(".tabs [aria-current], .lineage .current")) {
  const frame = current.closest(".tabs, .lineage");
  frame.scrollLeft += middle(current) - middle(frame);
}

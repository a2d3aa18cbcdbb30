// Keyboard shortcuts. Rows take real focus, so Enter needs no code.
import { all, byId, on } from "./page.js";

const enabled = () => localStorage.getItem("shortcuts") !== "off";
if (byId("keys-on")) byId("keys-on").checked = enabled();
on("change", "#keys-on", (box) => localStorage.setItem("shortcuts", box.checked ? "on" : "off"));

function move(step) {
  const rows = all("[data-row]");
  const at = rows.findIndex((row) => (row.closest("tr") ?? row).contains(document.activeElement));
  rows[Math.max(0, at + step)]?.focus();
}

const shortcuts = {
  "/": () => document.querySelector("[type=search], .filters :is(input:checked, select)")?.focus(),
  "?": () => byId("keys")?.showModal(),
  j: () => move(1),
  k: () => move(-1),
};

let jumpUntil = 0;

addEventListener("keydown", (event) => {
  if (event.key === "Escape" && event.target.type === "search") {
    event.preventDefault();
    event.target.blur();
  }
  const typing = event.target.isContentEditable || event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || !enabled() || document.querySelector("dialog[open]")) return;
  const jumping = event.timeStamp < jumpUntil;
  jumpUntil = !jumping && event.key === "g" ? event.timeStamp + 1500 : 0;
  if (jumping) {
    all("[data-key]").find((link) => link.dataset.key === event.key)?.click();
  } else if (event.key in shortcuts) {
    event.preventDefault();
    shortcuts[event.key]();
  }
});

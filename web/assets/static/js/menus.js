import { all, on } from "./page.js";

function closeMenus(except) {
  for (const menu of all(".menu[open]")) {
    if (menu === except) continue;
    if (menu.contains(document.activeElement)) menu.firstElementChild.focus({ preventScroll: true });
    menu.open = false;
  }
}

on("click", ".menu > summary", (button, event) => {
  event.preventDefault();
  const menu = button.parentElement;
  menu.open = !menu.open;
  const items = button.nextElementSibling;
  const { top, bottom, right } = button.getBoundingClientRect();
  const fitsBelow = bottom + items.offsetHeight + 8 < innerHeight;
  items.style.top = `${fitsBelow ? bottom + 4 : top - items.offsetHeight - 4}px`;
  items.style.left = `${Math.max(8, right - items.offsetWidth)}px`;
});

// Captured, so that focus is back on the menu's button before an item opens a dialog.
addEventListener("click", (event) => closeMenus(event.target.closest("summary")?.parentElement), true);
addEventListener("keyup", (event) => closeMenus(event.target.closest(".menu"))); // the focus has moved on
addEventListener("scroll", () => closeMenus(), true);
addEventListener("keydown", (event) => event.key === "Escape" && closeMenus());

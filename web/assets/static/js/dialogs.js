import { byId, on } from "./page.js";

on("click", "[data-open]", (button) => byId(button.dataset.open).showModal());
on("click", "[data-close]", (button) => button.closest("dialog").close());

// The dialog submits a copy of the form, since a live list may change under it.
on("click", "[data-confirm]", (button) => {
  const form = button.form.cloneNode(true);
  form.setAttribute("data-region", button.closest("[data-in-place]")?.id ?? "");
  const accept = form.querySelector("[data-confirm]");
  accept.removeAttribute("data-confirm");
  accept.type = "submit";
  accept.className = `button ${button.matches(".danger") ? "danger" : "primary"}`;
  accept.textContent = button.textContent;
  byId("confirm-title").textContent = button.dataset.confirm;
  byId("confirm-loss").textContent = button.dataset.loss;
  byId("confirm-form").replaceChildren(form);
  byId("confirm").showModal();
});

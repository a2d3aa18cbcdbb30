// Guards submission, and leads to what needs mending.
import { all, on, say } from "./page.js";

on("submit", "form[method=post]", (form, event) => {
  if (form.querySelector(".upload progress")) {
    event.preventDefault();
    say("Files are still uploading. Wait for them, or remove them.");
  } else if (form.ariaBusy) {
    event.preventDefault();
  } else if (!event.defaultPrevented) {
    form.ariaBusy = "true";
  }
});

addEventListener("pageshow", () => all("form[aria-busy]").forEach((form) => (form.ariaBusy = null)));

const invalid = document.querySelector("[aria-invalid]:enabled");
(invalid?.querySelector("input") ?? invalid)?.focus();

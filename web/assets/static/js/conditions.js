// Shows and hides the blocks of kit.ShownWhen. Hidden ones are disabled, and so not submitted.
import { all, on } from "./page.js";

function valueOf(form, name) {
  const typed = new FormData(form).getAll(name).find((value) => value.trim());
  const control = form.querySelector(`[name="${CSS.escape(name)}"]:enabled`);
  return typed?.trim() ?? control?.dataset.default ?? "";
}

function settle(form) {
  const blocks = all("[data-when]", form);
  // Hiding one block can hide another, which may come before it in the page.
  for (let pass = 0, changed = true; changed && pass < blocks.length; pass++) {
    changed = false;
    for (const block of blocks) {
      const off = !JSON.parse(block.dataset.when).every(({ field, oneOf }) => oneOf.includes(valueOf(form, field)));
      changed ||= off !== block.hidden;
      block.hidden = block.disabled = off;
    }
  }
}

on("input", "form", settle);
on("change", "form", settle);
// Going back restores what was typed, without an input event.
addEventListener("pageshow", () => all("form").forEach(settle));

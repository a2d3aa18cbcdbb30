// Sends an unfinished form to the server: to keep it, and to have it checked.
// Attributes are read by getAttribute, since an input named "dataset" would hide form.dataset.
import { all, on, released, say } from "./page.js";

const post = (url, fields, keepalive) => fetch(url, { method: "POST", body: new URLSearchParams(fields), keepalive });

const unsaved = new Map();
// Browsers refuse a larger request that is to outlive its page.
const keepaliveBytes = 60_000;

async function save(form) {
  forget(form);
  const fields = new URLSearchParams(new FormData(form));
  for (const secret of all("[type=password]", form)) fields.delete(secret.name);
  const reply = await post(form.getAttribute("data-autosave"), fields, String(fields).length < keepaliveBytes).catch(() => null);
  if (reply?.redirected && new URL(reply.url).pathname === "/login") location.assign(reply.url);
  else if (!reply?.ok) say("Your latest changes could not be saved yet.");
}

function forget(form) {
  clearTimeout(unsaved.get(form));
  unsaved.delete(form);
}

on("input", "form", (form) => {
  if (!form.getAttribute("data-autosave")) return;
  forget(form);
  unsaved.set(form, setTimeout(save, 400, form));
});
on("submit", "form", (form, event) => event.submitter && !form.querySelector(".upload progress") && forget(form));
for (const leaving of ["beforeunload", "pagehide"]) {
  addEventListener(leaving, () => [...unsaved.keys()].forEach(save));
}

function showError(field, message = "") {
  field.querySelector(".field-error").textContent = message;
  for (const control of field.matches("fieldset") ? [field] : all("[aria-describedby]", field)) {
    control.ariaInvalid = message ? "true" : null;
  }
}

const edited = new WeakSet();
on("input", "[data-field]", (field) => edited.add(field));

let latestCheck = 0;
// The answer to a submission must not be overwritten by an earlier check.
on("submit", "form", () => latestCheck++);

on("focusout", "[data-field]", async (left, event) => {
  const form = left.closest("form");
  const url = form?.getAttribute("data-validate");
  if (!url || !edited.has(left) || left.contains(event.relatedTarget)) return;
  const check = ++latestCheck;
  left.toggleAttribute("data-checking", true);
  // If the check fails, submitting will still report the errors.
  const errors = await post(url, new FormData(form)).then((reply) => reply.ok && reply.json()).catch(() => false);
  await released;
  left.removeAttribute("data-checking");
  if (!errors || check !== latestCheck) return;
  for (const field of all("[data-field]", form)) {
    const message = field.closest("[hidden]") ? "" : errors[field.dataset.field];
    // The reply knows nothing of what is being typed now.
    if (edited.has(field) && !(message && field.contains(document.activeElement))) showError(field, message);
  }
});

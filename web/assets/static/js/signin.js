// Keeps what was typed while someone whose sign-in has expired signs in again.
// Each page sets its edited forms aside as it is left. The next page drops them,
// unless it is the sign-in page on the way back. Passwords are never set aside.
import { all, on, say } from "./page.js";
import { putUploadsBack, uploadsOf } from "./uploads.js";

const storageKey = "unsent-forms";
const user = document.querySelector("meta[name=user]").content;

const forms = () => all("main form[method=post]");
const controlsOf = (form) => all("input[name], select[name], textarea[name]", form).filter(({ type }) => !["password", "hidden", "file"].includes(type));
const isTicked = ({ type }) => type === "checkbox" || type === "radio";

const edited = new WeakSet();
for (const type of ["input", "submit"]) on(type, "form", (form) => edited.add(form));

function setAside() {
  const unsent = forms().filter((form) => edited.has(form)).map((form) => ({
    action: form.getAttribute("action"),
    controls: controlsOf(form).map(({ name, value, checked }) => ({ name, value, checked })),
    uploads: uploadsOf(form),
    hadPassword: all("[type=password]", form).some(({ value }) => value),
  }));
  if (unsent.length) sessionStorage.setItem(storageKey, JSON.stringify({ user, unsent }));
}

function fill(form, saved) {
  for (const control of controlsOf(form)) {
    const was = saved.find(({ name, value }) => name === control.name && (!isTicked(control) || value === control.value));
    if (!was || (was.value === control.value && was.checked === control.checked)) continue;
    if (isTicked(control)) control.checked = was.checked;
    else control.value = was.value;
    for (const type of ["input", "change"]) control.dispatchEvent(new Event(type, { bubbles: true }));
  }
}

function putBack(unsent) {
  for (const { action, controls, uploads, hadPassword } of unsent) {
    const form = forms().find((form) => form.getAttribute("action") === action);
    if (!form || !(controls.length + uploads.length)) continue;
    fill(form, controls);
    putUploadsBack(form, uploads);
    form.closest("details")?.setAttribute("open", "");
    form.closest("dialog")?.showModal();
    say(hadPassword ? "What you typed is back, except for passwords. It is not saved yet." : "What you typed is back. It is not saved yet.");
  }
}

const kept = JSON.parse(sessionStorage.getItem(storageKey));
sessionStorage.removeItem(storageKey);
if (user) {
  addEventListener("pagehide", setAside);
  // The other scripts must be listening before the fields change.
  if (kept?.awaited && kept.user === user) addEventListener("load", () => putBack(kept.unsent));
} else if (kept && (kept.awaited || document.querySelector("[data-signed-out]"))) {
  sessionStorage.setItem(storageKey, JSON.stringify({ ...kept, awaited: true }));
}

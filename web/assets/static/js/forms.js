// Guards submission, and leads to what needs mending.
import { all, byId, on, postInPlace, say } from "./page.js";

on("submit", "form[method=post]", (form, event) => {
  if (form.querySelector(".upload progress")) {
    event.preventDefault();
    say("Files are still uploading. Wait for them, or remove them.");
  } else if (form.ariaBusy) {
    event.preventDefault();
  } else if (!event.defaultPrevented) {
    form.ariaBusy = "true";
    // A form that was confirmed is a copy in the dialog, which names the region that it came from.
    const region = form.closest("[data-in-place]") ?? byId(form.getAttribute("data-region"));
    if (region) submitInPlace(form, region, event);
  }
});

addEventListener("pageshow", () => all("form[aria-busy]").forEach((form) => (form.ariaBusy = null)));

function leadToMistake(root) {
  const invalid = root.querySelector("[aria-invalid]:enabled");
  invalid?.closest("details")?.setAttribute("open", "");
  (invalid?.querySelector("input") ?? invalid)?.focus();
  return invalid;
}
leadToMistake(document);

async function submitInPlace(form, region, event) {
  event.preventDefault();
  form.closest("#confirm")?.close();
  try {
    const reply = await postInPlace(form.getAttribute("action"), new FormData(form, event.submitter));
    if (reply.headers.has("HX-Redirect")) return location.assign(reply.headers.get("HX-Redirect"));
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    const fresh = page.getElementById(region.id);
    if (fresh) {
      Idiomorph.morph(region, fresh, { ignoreActiveValue: false });
      if (!leadToMistake(region)) region.querySelector("[autofocus]")?.focus();
      region.querySelector(".notice")?.scrollIntoView({ block: "nearest" });
    } else {
      say(page.querySelector(".notice p, header p")?.textContent ?? "That did not work. Please try again.");
    }
  } catch {
    say("Sluice cannot be reached. Please try again.");
  }
  form.ariaBusy = null;
}

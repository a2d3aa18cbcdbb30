// Sends a form as part of it changes, and takes one region from the reply.
// A reply is used only if nothing was typed meanwhile, since it would undo that.
import { byId, on, postInPlace, released, say } from "./page.js";

let edits = 0;
for (const type of ["input", "change"]) on(type, "form", () => edits++);

const underWay = new Set();

async function refresh(form, id, address) {
  if (underWay.has(id)) return;
  underWay.add(id);
  byId(id).ariaBusy = "true";
  let reply, page, sent;
  while (sent !== edits && !form.ariaBusy) {
    sent = edits;
    reply = await postInPlace(address, new FormData(form)).catch(() => null);
    page = reply?.ok && (await reply.text().catch(() => null));
    await released;
  }
  underWay.delete(id);
  const region = byId(id);
  region.ariaBusy = null;
  if (form.ariaBusy) return;
  if (reply?.headers.has("HX-Redirect")) location.assign(reply.headers.get("HX-Redirect"));
  else if (page) htmx.swap(region, page, { swapStyle: "morph" }, { select: `#${id}`, contextElement: region });
  else say("This page could not be updated. Please try again.");
}

for (const type of ["input", "change"]) {
  on(type, `[data-refresh-on=${type}]`, (part) => refresh(part.closest("form"), part.dataset.refresh, part.dataset.refreshFrom || location.href));
}

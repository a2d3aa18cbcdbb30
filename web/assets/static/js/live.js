// Makes htmx's updates in place considerate of whoever is reading.
import { all, csrfHeader, say } from "./page.js";

Idiomorph.defaults.ignoreActiveValue = true;
Idiomorph.defaults.callbacks.beforeAttributeUpdated = (name, element) => name !== "open" && !(name === "value" && element.type === "password");
// The server's page has only a placeholder for what was fetched later.
Idiomorph.defaults.callbacks.beforeNodeMorphed = (shown, sent) => !(shown.matches?.("[data-deferred]") && shown.id === sent.id);

const listen = (name, handle) => document.addEventListener(`htmx:${name}`, (event) => handle(event.detail, event));
const polls = (element) => element.matches("[data-polling]");

function selecting(region) {
  const selection = getSelection();
  return !selection.isCollapsed && region.contains(selection.anchorNode);
}

listen("configRequest", ({ headers }) => (headers[csrfHeader[0]] = csrfHeader[1]));
listen("beforeRequest", ({ elt }, event) => polls(elt) && document.hidden && event.preventDefault());

listen("beforeSwap", (detail) => {
  const { xhr, target, requestConfig, pathInfo } = detail;
  const asked = new URL(pathInfo.finalRequestPath, location.href);
  if (xhr.status === 200 && new URL(xhr.responseURL).pathname !== asked.pathname) {
    // Redirected, as when the session has ended: that is another page.
    detail.shouldSwap = false;
    location.assign(xhr.responseURL);
  } else if (polls(requestConfig.elt) && (document.querySelector(".menu[open]") || selecting(target))) {
    detail.shouldSwap = false;
  }
});

let lost = false;
for (const failure of ["sendError", "responseError"]) {
  listen(failure, ({ elt }) => {
    lost = true;
    const cause = failure === "sendError" ? "Sluice cannot be reached." : "This page could not be updated.";
    say(`${cause} ${polls(elt) ? "Still trying…" : "Please try again."}`);
  });
}
listen("afterRequest", ({ successful }) => {
  if (!successful || !lost) return;
  lost = false;
  say("Up to date again.");
});

// A log follows its tail unless the reader has scrolled away from it.
let held = [];
const follow = () => all(".log").forEach((log) => held.includes(log) || (log.scrollTop = log.scrollHeight));
listen("beforeSwap", () => (held = all(".log").filter((log) => log.scrollHeight - log.scrollTop - log.clientHeight > 8)));
listen("afterSwap", follow);
follow();

// What the other scripts share.

export const all = (selector, root = document) => [...root.querySelectorAll(selector)];
export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Listens on the document, so that elements swapped in later work too.
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const found = event.target.closest?.(selector);
    if (found) handle(found, event);
  });
}

// Resolves once no click is under way. A page that changes in mid-click moves the button from under the pointer.
export let released = Promise.resolve();
addEventListener("pointerdown", () => {
  released = new Promise((resolve) => {
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => setTimeout(resolve), { once: true });
  });
});

// Sends a form for a reply that will update the page, not replace it.
export const postInPlace = (url, fields) => fetch(url, { method: "POST", headers: { "HX-Request": "true" }, body: new URLSearchParams(fields) });

const csrf = document.querySelector("meta[name=csrf]");
export const csrfHeader = [csrf.dataset.header, csrf.content];

let toastTimer;

// Says something in passing; screen readers hear it too.
export function say(text) {
  const toast = byId("toast");
  if (toast.textContent !== text) toast.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.replaceChildren(), 3500);
}

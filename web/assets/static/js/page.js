// What the other scripts share.

export const all = (selector, root = document) => [...root.querySelectorAll(selector)];
export const byId = (id) => document.getElementById(id);

// Listens on the document, so that elements swapped in later work too.
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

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

// What a person can find on a page. Each function throws until it succeeds.
(() => {
  const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim();
  const shown = (element) => element.checkVisibility({ visibilityProperty: true });
  const fail = (reason) => { throw reason; };
  const matches = (element, words) => [element.ariaLabel, element.textContent, element.querySelector("h2, strong")?.textContent]
    .some((text) => tidy(text) === words);

  if (!("leaving" in window)) {
    window.leaving = false;
    navigation.addEventListener("navigate", (event) => (leaving = !event.destination.sameDocument && event.downloadRequest === null));
    addEventListener("pageshow", () => (leaving = false));
    // The page may move between aiming and clicking. What misses its aim must press nothing else.
    for (const type of ["mousedown", "click"]) {
      addEventListener(type, (event) => {
        if (window.aim && !aim.contains(event.target)) {
          event.preventDefault();
          event.stopImmediatePropagation();
        } else if (type === "click") {
          window.aim = null;
        }
      }, true);
    }
  }
  if (leaving || document.readyState !== "complete" || document.querySelector("[aria-busy], [data-checking]")) fail("the page is still loading");

  // An open dialog or menu covers the page, and the page's own content comes before the sidebar.
  function find(selector, words, row = "") {
    const cover = document.querySelector("dialog[open], .menu[open]");
    const rows = () => [...document.querySelectorAll("tr, li, section")].filter((r) => r.textContent.includes(row)).reverse();
    const roots = row ? rows() : cover ? [cover] : [...document.querySelectorAll("main"), document];
    return roots.flatMap((root) => [...root.querySelectorAll(selector)]).find((element) => shown(element) && matches(element, words));
  }

  function field(label) {
    const found = find("label, input, select, textarea", label);
    return found?.control ?? found ?? fail("there is no such field");
  }

  return {
    path: () => location.pathname + location.search,
    text: (selector) => tidy([...document.querySelectorAll(selector)].filter(shown).map((element) => element.innerText).join(" ")),
    value: (label) => (["checkbox", "radio"].includes(field(label).type) ? String(field(label).checked) : field(label).value),
    uploaded: () => !document.querySelector(".upload progress") || fail("files are still uploading"),
    focused: ({ activeElement: element } = document) => tidy(element.ariaLabel ?? (element.labels?.[0] ?? element).textContent),

    point(words, row) {
      const target = find("a[href], button:enabled, summary, label", words, row) ?? fail("there is nothing to click");
      if (!target.closest(".menu-items")) target.scrollIntoView({ block: "nearest", inline: "nearest" });
      const { x, y, width, height } = target.getClientRects()[0];
      const point = { X: x + width / 2, Y: y + height / 2 };
      window.aim = target.contains(document.elementFromPoint(point.X, point.Y)) ? target : fail("something covers it");
      return point;
    },
    landed: () => !window.aim,

    select(label) {
      field(label).focus();
      field(label).select();
      return true;
    },

    choose(label, choice) {
      const select = field(label);
      select.value = ([...select.options].find((option) => tidy(option.text) === choice) ?? fail("there is no such choice")).value;
      for (const type of ["input", "change"]) select.dispatchEvent(new Event(type, { bubbles: true }));
      return true;
    },
  };
})()

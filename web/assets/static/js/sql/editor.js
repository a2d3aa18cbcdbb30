// kit.SQLEditor: a real text area, with its text drawn in colour behind it.
import { all, byId, element } from "../page.js";
import { tokenize } from "./language.js";
import { lookForMistake } from "./mistake.js";
import { candidates, listTables } from "./schema.js";
import { guard } from "./unsaved.js";

const mostColoured = 50_000;
const mostSuggested = 8;

const area = document.querySelector(".sql textarea");
const backdrop = area.previousElementSibling;
const list = byId("suggestions");
const database = area.form.elements.database;

let tokens = [];
// offer is the open list. Enter takes from it only once it was asked for or moved in.
let offer = null;
let asked = 0;

function paint() {
  tokens = area.value.length > mostColoured ? [{ text: area.value, start: 0, end: area.value.length, kind: "plain" }] : tokenize(area.value);
  backdrop.replaceChildren(...tokens.map(({ text, kind }) => element("span", { className: kind ?? "" }, text)), " ");
  byId("mistake").textContent = "";
  if (area.value.length <= mostColoured) lookForMistake(area.form, mark);
}

// Underlines a mistake. One at the end of the text is put on the last word.
function mark({ message = "", start, end }) {
  byId("mistake").textContent = message.replace(/^l/, "L");
  const last = tokens.findLast((token) => token.text.trim());
  tokens.forEach((token, i) => {
    const wrong = start < end ? token.start < end && start < token.end : token === last;
    backdrop.children[i].classList.toggle("wrong", Boolean(message) && wrong);
  });
}

function type(text) {
  area.focus();
  document.execCommand("insertText", false, text); // the one way that the browser can undo
  close();
}

function close() {
  asked++;
  offer = null;
  list.hidden = true;
  area.removeAttribute("aria-activedescendant");
}

async function suggest(wanted) {
  const turn = ++asked;
  const caret = area.selectionStart;
  const at = tokens.findIndex(({ start, end }) => start < caret && caret <= end);
  const token = tokens[at] ?? {};
  const inWord = ["word", "keyword", "function"].includes(token.kind);
  if (!(inWord && caret === token.end) && token.text !== "." && !(wanted && !token.kind)) return close();
  const start = inWord ? token.start : caret;
  const typed = area.value.slice(start, caret).toLowerCase();
  const found = await candidates(tokens, start, database.value, all("option", database).map(({ value }) => value));
  if (turn !== asked) return;
  const matches = new Map();
  for (const item of found) {
    if (item.name.toLowerCase().startsWith(typed) && !matches.has(item.text)) matches.set(item.text, item);
  }
  const items = [...matches.values()].slice(0, mostSuggested);
  if (!items.length || (!wanted && items[0].text.toLowerCase() === typed)) return close();
  offer = { items, start, end: caret, index: 0, wanted };
  show(backdrop.children[at]);
}

function show(beside) {
  const option = ({ name, detail, help = "" }, index) => {
    const onmousedown = (event) => (event.preventDefault(), accept(index));
    return element("div", { id: `suggestion-${index}`, role: "option", title: help, onmousedown }, element("span", {}, name), element("span", { className: "muted truncate" }, detail));
  };
  list.replaceChildren(...offer.items.map(option));
  list.hidden = false;
  const frame = list.parentElement.getBoundingClientRect();
  const { left, bottom } = [...(beside?.getClientRects() ?? [])].at(-1) ?? { left: frame.left, bottom: frame.top + 28 };
  list.style.left = `${Math.max(0, Math.min(left - frame.left - 10, frame.width - list.offsetWidth))}px`;
  list.style.top = `${bottom - frame.top + 4}px`;
  choose(0);
}

function choose(index) {
  offer.index = (index + offer.items.length) % offer.items.length;
  [...list.children].forEach((option, i) => (option.ariaSelected = String(i === offer.index)));
  area.setAttribute("aria-activedescendant", list.children[offer.index].id);
}

function accept(index) {
  area.setSelectionRange(offer.start, offer.end);
  type(offer.items[index].text);
}

// Returns whether the key was the editor's. Tab leaves it unless a list is open.
function press({ key, ctrlKey, metaKey, shiftKey }) {
  if (key === "Enter" && (ctrlKey || metaKey)) {
    close();
    byId("try").click();
  } else if (key === " " && ctrlKey) {
    suggest(true);
  } else if (offer && (key === "ArrowDown" || key === "ArrowUp")) {
    offer.wanted = true;
    choose(offer.index + (key === "ArrowDown" ? 1 : -1));
  } else if (offer && !shiftKey && (key === "Tab" || (key === "Enter" && offer.wanted))) {
    accept(offer.index);
  } else {
    if (key.length > 1 && key !== "Shift") close();
    return false;
  }
  return true;
}

area.addEventListener("keydown", (event) => event.isComposing || !press(event) || event.preventDefault());
area.addEventListener("input", () => (paint(), suggest(false)));
for (const leaving of ["blur", "pointerdown"]) area.addEventListener(leaving, close);

const showTables = () => listTables(byId("tables"), database.value, type);
database.addEventListener("change", () => (paint(), showTables()));
area.form.elements.engine?.addEventListener("change", paint);
// Going back restores what was typed, without an input event.
addEventListener("pageshow", () => (paint(), showTables()));
paint();
showTables();
guard(area);
area.parentElement.classList.add("painted");
if (document.activeElement === document.body) {
  area.focus({ preventScroll: true });
  area.selectionStart = area.value.length;
}

// The tables of a database and the functions: fetched once, and suggested. The tables are also listed beside the editor.
import { element } from "../page.js";
import { keywords, quote } from "./language.js";

const fetched = new Map();

// Resolves to nothing if the request fails, and then asks again next time.
function fetchOnce(url) {
  if (!fetched.has(url)) {
    const request = fetch(url).then((reply) => (reply.ok ? reply.json() : Promise.reject()));
    fetched.set(url, request.catch(() => void fetched.delete(url)));
  }
  return fetched.get(url);
}

const tablesOf = (database) => fetchOnce(`/queries/tables?${new URLSearchParams({ database })}`);

function functionItem({ name, usage, help }) {
  const detail = usage.slice(name.length);
  return { name, detail, help, text: detail === "()" ? usage : `${name}(` };
}

const named = (name, detail) => ({ name, detail, text: quote(name) });
const columnsOf = (tables) => tables.flatMap((table) => table.columns.map(({ name, type }) => named(name, type)));
const namesOf = (tables) => tables.map(({ name }) => named(name, "table"));

// Returns what may stand at a place in the SQL, the likeliest first.
export async function candidates(tokens, place, database, databases) {
  const solid = tokens.filter(({ text, kind }) => text.trim() && kind !== "comment");
  const names = solid.map(({ text }) => text.replace(/^["`]|["`]$/g, "").toLowerCase());
  const last = solid.findLastIndex(({ end }) => end <= place);
  const own = (await tablesOf(database)) ?? [];
  const others = await Promise.all(databases.filter((name) => name !== database && names.includes(name)).map(tablesOf));
  const used = [...own, ...others.flatMap((tables) => tables ?? [])].filter(({ name }) => names.includes(name));

  if (names[last] === ".") {
    const owner = names[last - 1];
    const answersTo = ({ name }) => name === owner || names.some((word, i) => word === name && names[names[i + 1] === "as" ? i + 2 : i + 1] === owner);
    const tables = used.filter(answersTo);
    return [...columnsOf(tables), ...namesOf((databases.includes(owner) && (await tablesOf(owner))) || [])];
  }
  if (["from", "join"].includes(names[last])) return [...namesOf(own), ...databases.map((name) => named(name, "database"))];
  return [
    ...columnsOf(used.length ? used : own),
    ...keywords.map((name) => ({ name, detail: "", text: name })),
    ...((await fetchOnce("/queries/functions")) ?? []).map(functionItem),
    ...namesOf(own),
  ];
}

// Fills a panel with tables that open to their columns. A name is a button that types it.
export async function listTables(panel, database, type) {
  panel.dataset.database = database;
  const tables = await tablesOf(database);
  if (panel.dataset.database !== database) return;
  const button = (name, detail) =>
    element("button", { type: "button", onclick: () => type(quote(name)) }, element("span", { className: "truncate" }, name), element("span", { className: "muted" }, detail));
  const fold = ({ name, columns }) => {
    const ontoggle = ({ target }) => target.children.length > 1 || target.append(button(name, "table"), ...columns.map((column) => button(column.name, column.type)));
    return element("details", { ontoggle, open: tables.length === 1 }, element("summary", { className: "truncate" }, name));
  };
  const nothing = element("p", { className: "muted" }, tables ? "This database has no tables." : "The tables could not be read.");
  panel.replaceChildren(...(tables?.length ? tables.map(fold) : [nothing]));
}

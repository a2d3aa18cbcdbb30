// Asks the server for a mistake in the SQL once typing pauses.
import { csrfHeader, released } from "../page.js";

const pause = 500;
let timer;
let asking;

// Calls show with { message, start, end }, unless the form has changed by then.
export function lookForMistake(form, show) {
  clearTimeout(timer);
  asking?.abort();
  timer = setTimeout(async () => {
    asking = new AbortController();
    const { signal } = asking;
    const { database, query, engine } = form.elements;
    const body = new URLSearchParams({ database: database.value, query: query.value, engine: engine?.value ?? "" });
    try {
      const reply = await fetch("/queries/check", { method: "POST", headers: [csrfHeader], body, signal });
      const mistake = await reply.json();
      await released;
      if (reply.ok && !signal.aborted) show(mistake);
    } catch {
      // Running the query still reports the mistake.
    }
  }, pause);
}

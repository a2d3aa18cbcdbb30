import { on, say } from "./page.js";

on("click", "[data-copy]", async (button) => {
  const code = button.parentElement.querySelector("code");
  try {
    await navigator.clipboard.writeText(code.textContent);
    say("Copied.");
  } catch {
    // Browsers withhold the clipboard from a server on plain HTTP.
    getSelection().selectAllChildren(code);
    say("Selected. Copy it with your keyboard.");
  }
});

// The server knows only UTC; add the reader's own time.
on("mouseover", "time[title]", (time) => {
  const local = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "long" });
  time.title = `${time.title.split("\n")[0]}\n${local}`;
});

// A button with data-fill types its values into the inputs of those names.
import { on } from "./page.js";

on("click", "[data-fill]", (button) => {
  for (const [name, value] of Object.entries(JSON.parse(button.dataset.fill))) {
    for (const input of document.getElementsByName(name)) {
      input.value = value;
      input.closest("details")?.setAttribute("open", "");
      for (const type of ["input", "change"]) input.dispatchEvent(new Event(type, { bubbles: true }));
    }
  }
});

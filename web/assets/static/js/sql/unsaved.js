// Has the browser ask before a page with unsaved SQL is left.
export function guard(area) {
  let kept = area.hasAttribute("data-refused") ? "" : area.defaultValue;
  const keep = () => (kept = area.value);

  area.form.addEventListener("submit", keep);
  area.form.addEventListener("htmx:beforeOnLoad", ({ detail: { xhr, requestConfig } }) => {
    // The sign-in page brings back what was typed, and Recent runs has the SQL of every run.
    if (xhr.getResponseHeader("HX-Redirect")) keep();
    else if (xhr.getResponseHeader("HX-Replace-Url") && area.hasAttribute("data-kept-by-run")) kept = requestConfig.parameters[area.name];
  });
  addEventListener("beforeunload", (event) => {
    if (area.value.trim() && area.value !== kept) event.preventDefault();
  });
}

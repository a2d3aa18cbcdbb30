// Runs before the first paint, so that the wrong theme never shows.
{
  const apply = () => {
    const theme = localStorage.getItem("theme") ?? "system";
    document.documentElement.dataset.theme = theme;
    for (const button of document.querySelectorAll("[data-set-theme]")) {
      button.setAttribute("aria-pressed", button.dataset.setTheme === theme);
    }
  };
  apply();
  addEventListener("DOMContentLoaded", apply);
  addEventListener("storage", apply);
  addEventListener("click", (event) => {
    const button = event.target.closest("[data-set-theme]");
    if (!button) return;
    localStorage.setItem("theme", button.dataset.setTheme);
    apply();
  });
}

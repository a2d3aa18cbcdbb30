// Draws each figure that has data-plot. The library is fetched only by a page that has one.
import { all, element, on } from "./page.js";

// drawn has the chart of each figure.
const drawn = new Map();
let library;

const styleOf = (node, property) => getComputedStyle(node)[property];

function config(figure) {
  const plot = JSON.parse(figure.dataset.plot);
  const line = figure.dataset.kind === "line";
  const keys = all(".key", figure);
  const [text, rule] = [styleOf(figure.querySelector(".muted"), "color"), styleOf(figure, "borderTopColor")];
  const datasets = plot.series.map(({ name, values }, i) => {
    const colour = styleOf(keys[i], "borderTopColor");
    return { label: name, data: values, borderColor: colour, backgroundColor: colour, borderWidth: line ? 2 : 0, pointRadius: values.length > 60 ? 0 : 2.5, maxBarThickness: 56 };
  });
  const shortLabel = (index) => plot.labels[index].replace(/^(.{17}).{2,}/su, "$1…");
  return {
    type: line ? "line" : "bar",
    data: { labels: plot.labels, datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      plugins: { legend: { display: false } },
      scales: {
        // A line may skip labels to keep them level, but each bar needs its own.
        x: { grid: { display: false }, border: { color: rule }, ticks: { color: text, callback: shortLabel, maxRotation: line ? 0 : 50, autoSkipPadding: line ? 16 : 3 } },
        y: { beginAtZero: true, grid: { color: rule }, border: { display: false }, ticks: { color: text, maxTicksLimit: 6 } },
      },
    },
  };
}

async function draw({ again } = {}) {
  if (!document.querySelector("[data-plot]") && drawn.size === 0) return;
  await (library ??= import("../lib/chart.umd.min.js"));
  for (const [figure, chart] of drawn) {
    // An update in place takes the canvas out, since the server's page has none.
    if (!again && chart.canvas.isConnected) continue;
    chart.canvas.remove();
    chart.destroy();
    drawn.delete(figure);
  }
  for (const figure of all("[data-plot]")) {
    figure.dataset.kind = figure.closest("[data-plot-choice]")?.querySelector("[type=radio]:checked")?.value ?? figure.dataset.kind;
    if (drawn.has(figure) || !["line", "bars"].includes(figure.dataset.kind)) continue;
    const canvas = element("canvas", { role: "img", ariaLabel: `A chart of ${figure.querySelector("figcaption").innerText.replace(/\s+/g, " ")}` });
    figure.querySelector(".plot-area").append(canvas);
    Chart.defaults.font.family = styleOf(figure, "fontFamily");
    drawn.set(figure, new Chart(canvas, config(figure)));
  }
}

const redraw = () => draw({ again: true });
on("change", "[data-plot-choice] [type=radio]", redraw);
new MutationObserver(redraw).observe(document.documentElement, { attributeFilter: ["data-theme"] });
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
document.addEventListener("htmx:afterSettle", () => draw());
draw();

// The real time from a pod's creation to its binding, with the watch's gaps shaded.

import { get } from "../lib/api.js";
import { Chart, durationAxis, plotTime } from "../lib/chart.js";
import { tokenColor } from "../lib/colors.js";
import { emptyState, errorState, panel } from "../lib/components.js";
import { el, refill } from "../lib/dom.js";
import { count, duration } from "../lib/format.js";
import { chosen, dropdown } from "../lib/inputs.js";

const REFRESH_INTERVAL = 2000;
const STATISTICS = ["p50", "p99", "max"];
const SHORTEST = 1e6; // a logarithmic axis has no zero
const PERIODS = [
  ["hour", "Last hour"],
  ["day", "Last day"],
  ["month", "Last 30 days"],
];

export function waitsPanel(run) {
  const chart = new Chart("Time from creation to binding");
  const legend = el("div.row.small", { id: "waits-legend" });
  let nextRefresh = 0;

  async function load() {
    nextRefresh = Infinity;
    try {
      const waits = get(`/api/runs/${run.id}/waits`, { period: chosen("period", PERIODS) });
      const gaps = get(`/api/runs/${run.id}/watch`).then(
        ({ gaps }) => gaps,
        () => [],
      );
      await show(await waits, await gaps);
    } catch (error) {
      chart.cover(errorState(error, load));
    }
    nextRefresh = performance.now() + REFRESH_INTERVAL;
  }

  function show(waits, gaps) {
    if (!waits.overall) return chart.cover(emptyState("No pod has been bound yet"));
    const swatch = (name) => el("span.swatch", { vars: { color: `var(--chart-${name})` } });
    const entry = (name) => el("span", swatch(name), `${name} `, el("strong", duration(waits.overall[name])));
    refill(legend, STATISTICS.map(entry), el("span.muted", `over ${count(waits.overall.count, "pod")}`));
    return chart.draw(() => figure(waits, gaps));
  }

  function draw() {
    if (performance.now() < nextRefresh) return false;
    load();
    return true;
  }

  const actions = dropdown({ param: "period", label: "Period", options: PERIODS, onChange: load });
  const heading = { id: "latency", title: "Creation to binding", note: "in the real cluster", actions, flush: true };
  return { element: panel(heading, legend, chart.element), draw, run() {} };
}

function figure({ points, resolution }, gaps) {
  const traces = STATISTICS.toReversed().map((name) => ({
    name,
    x: points.map(({ at }) => plotTime(at)),
    y: points.map((point) => Math.max(point[name], SHORTEST)),
    text: points.map((point) => duration(point[name])),
    mode: name === "max" ? "markers" : "lines+markers",
    line: { color: tokenColor(`chart-${name}`), width: 1.4 },
    marker: { color: tokenColor(`chart-${name}`), size: name === "max" ? 6 : 4 },
    hovertemplate: "%{text}",
  }));
  const range = [points[0].at - resolution, points.at(-1).at + resolution].map(plotTime);
  const yaxis = durationAxis(traces.flatMap(({ y }) => y));
  return { traces, layout: { xaxis: { type: "date", range }, yaxis, shapes: gaps.map(shade), showlegend: false } };
}

function shade({ since, until }) {
  const extent = { x0: plotTime(since), x1: plotTime(until ?? Date.now() / 1000), yref: "paper", y0: 0, y1: 1 };
  const label = { text: "Gap", textposition: "top center" };
  return { type: "rect", ...extent, label, fillcolor: tokenColor("line"), line: { width: 0 }, layer: "below" };
}

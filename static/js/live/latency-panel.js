// How long cycles take: p50, p99 and the maximum, overall or by plugin.

import { controlChanges, withMarks } from "../audit/marks.js";
import { whose } from "../cycle/words.js";
import { get, withQuery } from "../lib/api.js";
import { Chart } from "../lib/chart.js";
import { emptyState, errorState, panel } from "../lib/components.js";
import { el, fill, refill } from "../lib/dom.js";
import { count, duration } from "../lib/format.js";
import { chosen, dropdown } from "../lib/inputs.js";
import { runCyclesUrl } from "../runs/words.js";
import { latencyFigure, latencyLegend } from "./latency-figure.js";

const REFRESH_INTERVAL = 2000;
const POINTS = 100;
const MOST_PLUGINS = 6;
const VIEWS = [
  ["", "Whole cycle"],
  ["p50", "p50 by plugin"],
  ["p99", "p99 by plugin"],
  ["max", "Max by plugin"],
];
const WINDOWS = [
  ["300", "Last 5 min"],
  ["3600", "Last hour"],
  ["86400", "Last day"],
];
const WHOLE_RUN = ["all", "Whole run"];

export function latencyPanel(run) {
  const windows = run.mode === "continuous" ? [...WINDOWS, WHOLE_RUN] : [WHOLE_RUN, ...WINDOWS];
  const chart = new Chart("Latency", { onClick: openCycles });
  const legend = el("div.chart-key");
  let latestRequest = null;
  let nextRefresh = 0;

  async function load() {
    nextRefresh = Infinity;
    const statistic = chosen("latency", VIEWS);
    const last = Number(chosen("window", windows));
    const request = get(`/api/runs/${run.id}/latency`, { by: statistic ? "plugin" : "total", last, points: POINTS });
    latestRequest = request;
    try {
      const latency = await request;
      const changes = await controlChanges(run.id, latency);
      if (request === latestRequest) await show(latency, statistic, changes);
    } catch (error) {
      fill(legend);
      chart.cover(errorState(error, load));
    }
    nextRefresh = performance.now() + REFRESH_INTERVAL;
  }

  async function show(latency, statistic, changes) {
    const cycles = Math.max(0, ...latency.series.map(({ overall }) => overall.count));
    if (!cycles) {
      fill(legend);
      return chart.cover(emptyState(statistic ? "No plugin was timed in this period" : "No timings yet"));
    }
    const shown = statistic ? { ...latency, series: highestPeaks(latency.series, statistic) } : latency;
    const cut = shown.series.length < latency.series.length;
    const basis = [
      `over ${count(cycles, statistic ? "sampled cycle" : "cycle")}`,
      cut && `; the ${MOST_PLUGINS} of ${latency.series.length} plugins that peak highest`,
    ];
    refill(legend, latencyLegend(shown, statistic).map(legendEntry), el("span.muted", basis));
    return chart.draw(() => withMarks(latencyFigure(shown, statistic), latency, changes));
  }

  function openCycles({ customdata: [from_number, to_number] }) {
    location.assign(withQuery(runCyclesUrl(run), { from_number, to_number, sort: "slowest" }));
  }

  function draw() {
    if (performance.now() < nextRefresh) return false;
    load();
    return true;
  }

  const actions = [
    dropdown({ param: "latency", label: "What to chart", options: VIEWS, onChange: load }),
    dropdown({ param: "window", label: "Period", options: windows, onChange: load }),
  ];
  const heading = { id: "latency", title: "Latency", note: `from ${whose(run.source)}`, actions, flush: true };
  // A change of the run only marks the panel as stale.
  return { element: panel(heading, legend, chart.element), draw, run() {} };
}

// More lines can't be told apart. Choosing by peak keeps every spike in view.
function highestPeaks(series, statistic) {
  const peak = (plugin) => Math.max(...plugin[statistic]);
  return series.toSorted((a, b) => peak(b) - peak(a)).slice(0, MOST_PLUGINS);
}

function legendEntry({ name, color, value }) {
  return el("span", color && el("span.swatch", { vars: { color } }), `${name} `, el("strong", duration(value)));
}

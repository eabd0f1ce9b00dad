// Turns the API's latency series into a figure for chart.js.

import { durationAxis, plotText, plotTime } from "../lib/chart.js";
import { pluginColor, tokenColor } from "../lib/colors.js";
import { duration } from "../lib/format.js";

const STATISTICS = ["p50", "p99", "max"];
const FEW_POINTS = 20;

/** A line for each statistic of the whole cycle, or, given `statistic`, that one for each plugin. */
export function latencyFigure(latency, statistic = null) {
  const byCycle = latency.resolution === 0;
  const x = byCycle ? latency.first : latency.at.map(plotTime);
  const lines = statistic ? pluginLines(latency.series, statistic) : wholeCycleLines(latency.series[0], byCycle);
  const lineMode = x.length <= FEW_POINTS ? "lines+markers" : "lines";
  const traces = lines.map(({ name, color, y }) => ({
    x,
    y,
    name: plotText(name),
    // The maximum often equals p99, whose line would hide another.
    mode: name === "max" ? "markers" : lineMode,
    line: { color, width: 1.4 },
    marker: { color, size: name === "max" ? 6 : 4 },
    connectgaps: true,
    text: y.map(duration),
    customdata: latency.first.map((first, index) => [first, latency.last[index]]),
    hovertemplate: "%{text}",
  }));
  const cycleAxis = { title: { text: "Cycle", standoff: 4 }, tickformat: ",d", dtick: x.length < 10 ? 1 : null };
  const layout = {
    xaxis: byCycle ? { type: "linear", ...cycleAxis } : { type: "date" },
    yaxis: durationAxis(lines.flatMap(({ y }) => y)),
    showlegend: false,
    uirevision: `${byCycle}${location.search}`, // a zoom lasts until the axis or the view changes
  };
  return { traces, layout };
}

// With a point for each cycle the three statistics coincide.
function wholeCycleLines(series, byCycle) {
  if (byCycle) return [{ name: "Whole cycle", color: tokenColor("chart-p50"), y: series.max }];
  return STATISTICS.toReversed().map((name) => ({ name, color: tokenColor(`chart-${name}`), y: series[name] }));
}

function pluginLines(series, statistic) {
  return series.map((plugin) => ({ name: plugin.name, color: pluginColor(plugin.name), y: plugin[statistic] }));
}

/** What the legend says: [{ name, color, value }], over the whole window. */
export function latencyLegend({ series, resolution }, statistic = null) {
  if (statistic) {
    const entries = series.map(({ name, overall }) => ({ name, color: pluginColor(name), value: overall[statistic] }));
    return entries.sort((a, b) => b.value - a.value);
  }
  return STATISTICS.map((name) => {
    return { name, color: resolution > 0 && `var(--chart-${name})`, value: series[0].overall[name] };
  });
}

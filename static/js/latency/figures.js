// The latency page's figures, for chart.js. With a point for each cycle, x is the cycle's number; otherwise it is time.

import { durationAxis, plotText, plotTime } from "../lib/chart.js";
import { tokenColor } from "../lib/colors.js";
import { count, duration } from "../lib/format.js";

const FEW_POINTS = 40;
const MARGIN = { t: 12, r: 16, b: 28, l: 64 }; // the same in both charts, so that their times line up

/** `lines` is [{ name, color, values, counts, dots }]. */
export function lineFigure(axis, lines, { noun, zoomed }) {
  const x = middles(axis);
  const traces = lines.map(({ name, color, values, counts, dots }) => ({
    x,
    y: values,
    name: plotText(name),
    mode: dots ? "markers" : "lines+markers",
    line: { color, width: 1.4 },
    marker: { color, opacity: 1, line: { width: 0 }, size: values.map((_, index) => markerSize(values, index, dots)) },
    text: values.map((value, index) => duration(value) + (counts ? ` of ${count(counts[index], noun)}` : "")),
    customdata: x.map((_, index) => index),
    hovertemplate: "%{text}",
  }));
  const values = lines.flatMap((line) => line.values);
  return { traces, layout: frame(axis, values, zoomed) };
}

// A value between two gaps has no line to show it.
function markerSize(values, index, dots) {
  const alone = (values[index - 1] ?? values[index + 1] ?? null) === null;
  return dots || alone || values.length <= FEW_POINTS ? 5 : 0;
}

export function heatFigure(heat, { noun, zoomed }) {
  const { edges, columns } = heatColumns(heat);
  const rows = (cell) => heat.edges.slice(1).map((_, row) => columns.map((index) => cell(index, row)));
  const countAt = (index, row) => heat.counts[index]?.[row] || null;
  const describe = (index, row) =>
    `${count(countAt(index, row) ?? 0, noun)} from ${duration(heat.edges[row])} to ${duration(heat.edges[row + 1])}`;
  const strong = tokenColor("accent");
  const faint = strong.replace("rgb", "rgba").replace(")", ", 0.25)");
  const cells = {
    type: "heatmap",
    x: edges,
    y: heat.edges,
    z: rows((index, row) => countAt(index, row) && Math.log(countAt(index, row))),
    zmin: 0,
    zmax: Math.log(Math.max(2, ...heat.counts.map((column) => Math.max(...column)))),
    text: rows(describe),
    customdata: rows((index) => index),
    colorscale: [faint, strong].map((color, position) => [position, color]),
    showscale: false,
    hoverongaps: false,
    hovertemplate: "%{text}<extra></extra>",
  };
  const maxima = {
    x: middles(heat),
    y: heat.max,
    mode: "markers",
    marker: { color: tokenColor("chart-max"), size: 3 },
    hoverinfo: "skip",
  };
  return { traces: [cells, maxima], layout: { ...frame(heat, heat.edges, zoomed), hovermode: "closest" } };
}

// Plotly would stretch a column over the gap beside it, so each gap gets an empty one.
function heatColumns(axis) {
  const spans = axis.at.map((at, index) =>
    axis.resolution ? [at, at + axis.resolution] : [axis.first[index] - 0.5, axis.first[index] + 0.5],
  );
  const order = spans.map((_, index) => index).sort((a, b) => spans[a][0] - spans[b][0]);
  const [edges, columns] = [[spans[order[0]][0]], []];
  for (const index of order) {
    const [start, end] = spans[index];
    if (start - edges.at(-1) > (end - start) / 2) {
      edges.push(start);
      columns.push(null);
    }
    edges.push(end);
    columns.push(index);
  }
  return { edges: axis.resolution ? edges.map(plotTime) : edges, columns };
}

function middles({ at, first, resolution }) {
  return resolution ? at.map((start) => plotTime(start + resolution / 2)) : first;
}

function frame({ at, first, resolution }, durations, zoomed) {
  const [since, until] = zoomed ?? [Infinity, 0];
  const times = [Math.min(at[0], since), Math.max(at.at(-1) + resolution, until)];
  const numbers = [Math.min(...first) - 0.5, Math.max(...first) + 0.5];
  const xaxis = resolution
    ? { type: "date", range: times.map(plotTime) }
    : { type: "linear", range: numbers, tickprefix: "cycle ", tickformat: ",d", dtick: at.length < 10 ? 1 : null };
  const yaxis = { ...durationAxis(durations), ticks: "" };
  return { xaxis: { ...xaxis, ticks: "" }, yaxis, margin: MARGIN, showlegend: false };
}

/** The seconds that a range of Plotly's x axis covers, or null if it holds no cycle. */
export function timesOf({ at, first, resolution }, [from, to]) {
  if (resolution) return [from, to].map((text) => new Date(text.replace("T", " ").replace(/^\S+$/, "$& 0:0")) / 1000);
  const within = at.filter((_, index) => from <= first[index] && first[index] <= to);
  return within.length ? [within[0], within.at(-1)] : null;
}

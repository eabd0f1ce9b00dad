// Percentiles and the heat map over time, and the table of series.

import { withMarks } from "../audit/marks.js";
import { Chart } from "../lib/chart.js";
import { tokenColor } from "../lib/colors.js";
import { button, emptyState, panel } from "../lib/components.js";
import { el, fill, refill } from "../lib/dom.js";
import { count, duration, number, sentenceCase } from "../lib/format.js";
import { chosen, segments } from "../lib/inputs.js";
import { table } from "../lib/table.js";
import { setParams } from "../lib/url-state.js";
import { heatFigure, lineFigure, timesOf } from "./figures.js";
import { STATISTICS, groupings, ranked, selected, seriesColor, unit } from "./series.js";

const MOST_LINES = 8;

/** A chart whose drags zoom the period, and whose clicks go to the subject. */
function periodChart(label, { subject, period }) {
  let shown;
  const chart = new Chart(label, {
    onClick: ({ customdata }) => subject.openPoint(shown, customdata, period),
    onZoom: (range) => period.zoom(range && timesOf(shown, range)),
  });
  function draw(axis, by, figure) {
    shown = axis;
    if (!figure) return chart.cover(emptyState(`No ${by === "plugin" ? "plugin" : subject.noun} was timed then`));
    return chart.draw(() => figure({ noun: unit(subject, by), zoomed: period.zoomed }));
  }
  return { element: chart.element, draw };
}

export function percentilesPanel(view) {
  const { subject, reload } = view;
  const chart = periodChart("Percentiles over time", view);
  const key = el("div.chart-key");
  const statistic = segments({ param: "statistic", label: "Statistic", options: STATISTICS, onChange: reload });
  const actions = [statistic, segments({ param: "by", label: "By", options: groupings(subject), onChange: reload })];

  function show({ by, latency, changes }) {
    const series = ranked(latency.series);
    const lines = () => (by === "total" ? wholeLines(series[0], latency) : seriesLines(by, series));
    const entries = series.length ? lines().toSorted((a, b) => a.dots - b.dots) : [];
    const hidden = series.length - entries.length;
    statistic.hidden = by === "total";
    refill(
      key,
      entries.map(({ name, color }) => el("span", swatch(color), name)),
      hidden > 0 && el("span.muted", `and ${number(hidden)} that peak lower, in the table below`),
    );
    const figure = (options) => withMarks(lineFigure(latency, lines(), options), latency, changes);
    return chart.draw(latency, by, series.length > 0 && figure);
  }

  const heading = { id: "percentiles", title: "Percentiles", note: `from ${subject.whose}`, actions, flush: true };
  return { element: panel(heading, key, chart.element), show };
}

function wholeLines(series, { resolution }) {
  const line = (name, rest) => ({ name, color: tokenColor(`chart-${name}`), values: series[name], ...rest });
  if (!resolution) return [line("p50", { name: "Each cycle" })];
  return [line("max", { dots: true }), line("p99", { counts: series.count }), line("p50")];
}

function seriesLines(by, series) {
  const statistic = chosen("statistic", STATISTICS);
  return [...new Set([...series.slice(0, MOST_LINES), selected(series)])].map((each) => ({
    name: each.name,
    color: seriesColor(by, each.name),
    values: each[statistic],
    counts: statistic !== "max" && each.count,
  }));
}

export function heatPanel(view) {
  const chart = periodChart("Heat map over time", view);
  const key = el("div.chart-key");
  function show({ by, name, heat }) {
    if (!heat?.at.length) fill(key);
    else {
      const title = el("strong", by === "total" ? `Whole ${view.subject.noun}` : name);
      const shades = el("span", swatch("var(--accent)"), `the stronger, the more ${unit(view.subject, by)}s`);
      refill(key, title, shades, el("span", swatch("var(--chart-max)"), "max"));
    }
    return chart.draw(heat, by, heat?.at.length > 0 && ((options) => heatFigure(heat, options)));
  }
  return { element: panel({ id: "heat-map", title: "Heat map", flush: true }, key, chart.element), show };
}

export function seriesPanel({ subject, reload }) {
  const body = el("div");
  const note = el("p.panel-note");
  function pick({ currentTarget }) {
    setParams({ series: currentTarget.value });
    reload();
  }
  function show({ by, latency, name }) {
    const label = (each) => [swatch(seriesColor(by, each.name)), each.name];
    const picker = (each) =>
      button(label(each), pick, { class: "quiet", value: each.name, title: "Show its heat map" });
    const figure = (key) => ({ title: key, kind: "number", cell: ({ overall }) => duration(overall[key]) });
    const heading = new Map(groupings(subject)).get(by);
    const columns = [
      by === "total"
        ? { title: "Timed", kind: "fill", cell: () => heading }
        : { title: heading, kind: "fill", cell: picker },
      ...["p50", "p90", "p99", "max"].map(figure),
      { title: "Percentiles rest on", kind: "number", cell: ({ overall }) => count(overall.count, unit(subject, by)) },
    ];
    const isCurrent = (each) => by !== "total" && each.name === name;
    refill(body, table({ label: "Series", columns, rows: ranked(latency.series), isCurrent }));
    note.textContent = `${sentenceCase(count(latency.cycles, subject.noun))} in this period. ${subject.caveat(by)}`;
  }
  return { element: panel({ id: "series", title: "Over the whole period", flush: true }, body, note), show };
}

function swatch(color) {
  return el("span.swatch", { vars: { color } });
}

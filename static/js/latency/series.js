// Which durations are on view: a grouping, and one series of it for the heat map. Both are in the address.

import { pluginColor } from "../lib/colors.js";
import { chosen } from "../lib/inputs.js";
import { getParam } from "../lib/url-state.js";

export const STATISTICS = [
  ["max", "Max"],
  ["p99", "p99"],
  ["p90", "p90"],
  ["p50", "p50"],
];
const POINT_COLORS = new Map([
  ["PreFilter", "#17b0b8"],
  ["Filter", "#3d7ff0"],
  ["Filter and Score", "#3d7ff0"], // a log may not tell them apart
  ["PostFilter", "#e5534b"],
  ["PreScore", "#d1ae1b"],
  ["Score", "#45ad55"],
  ["Bind", "#9468e8"],
]);

export function groupings(subject) {
  return [
    ["total", `Whole ${subject.noun}`],
    ["plugin", "Plugin"],
    ["point", "Extension point"],
    ["profile", "Profile"],
  ];
}

export function grouping(subject) {
  return chosen("by", groupings(subject));
}

/** A real scheduler's plugin is named "Filter/NodePorts", and has NodePorts' colour. */
export function seriesColor(by, name) {
  if (by === "total") return "var(--chart-p50)";
  return (by === "point" && POINT_COLORS.get(name)) || pluginColor(name.split("/").at(-1));
}

/** Highest maximum first, so that cutting the list short hides no peak. */
export function ranked(series) {
  return series.filter(({ overall }) => overall.max !== null).sort((a, b) => b.overall.max - a.overall.max);
}

export function selected(series) {
  return series.find(({ name }) => name === getParam("series")) ?? series[0];
}

/** What a series counts. */
export function unit(subject, by) {
  if (subject.run) return by === "plugin" ? "sampled cycle" : "cycle";
  return { plugin: "sampled call", point: "run" }[by] ?? "attempt";
}

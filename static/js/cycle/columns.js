// Columns for tables of cycles. Pick from them.

import { el } from "../lib/dom.js";
import { NONE, clock, dateTime, duration, number } from "../lib/format.js";
import { briefResult, cycleUrl, outcomeBadge } from "./words.js";

function linkTo(cycle, text) {
  return el("a", { href: cycleUrl(cycle.id) }, text);
}

function margin(cycle) {
  if (cycle.margin === null || !cycle.node) return NONE;
  return cycle.margin === 0 ? "tie" : `+${number(cycle.margin)}`;
}

export const CYCLE_COLUMNS = {
  number: { title: "Cycle", kind: "number", cell: (cycle) => number(cycle.number) },
  time: {
    title: "Time",
    kind: "time",
    cell: (cycle) => el("span.muted", { title: dateTime(cycle.at) }, clock(cycle.at)),
  },
  pod: { title: "Pod", kind: "clip", cell: (cycle) => linkTo(cycle, cycle.pod) },
  attempt: { title: "Attempt", cell: (cycle) => linkTo(cycle, `Attempt ${number(cycle.attempt)}`) },
  outcome: { title: "Outcome", cell: outcomeBadge },
  result: { title: "Node or obstacle", kind: "clip", cell: briefResult },
  feasible: {
    title: "Fit / tried",
    kind: "number",
    cell: (cycle) => `${number(cycle.feasible)} / ${number(cycle.evaluated)}`,
  },
  margin: { title: "Lead", kind: "number", cell: margin },
};

export function durationColumn(source) {
  const title = source === "log" ? "Logged time" : "Engine time";
  return { title, kind: "number", cell: (cycle) => duration(cycle.duration) };
}

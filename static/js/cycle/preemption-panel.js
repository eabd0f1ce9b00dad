// The pods that a preemption evicts, and how their node was chosen.

import { nodeLink, podLink } from "../history/links.js";
import { badge, panel } from "../lib/components.js";
import { el } from "../lib/dom.js";
import { count, dateTime, number } from "../lib/format.js";
import { table } from "../lib/table.js";

const VICTIM_COLUMNS = [
  { title: "Priority", kind: "number", cell: (victim) => number(victim.priority) },
  {
    title: "Disruption budget",
    cell: (victim) => (victim.violates_budget ? badge("Violated", "bad") : "Not violated"),
  },
];

// In the order in which kube-scheduler compares them.
const CANDIDATE_COLUMNS = [
  { title: "Budget violations", kind: "number", cell: (candidate) => number(candidate.budget_violations) },
  { title: "Highest priority", kind: "number", cell: (candidate) => number(candidate.highest_priority) },
  { title: "Sum of priorities", kind: "number", cell: (candidate) => number(candidate.priority_sum) },
  { title: "Victims", kind: "number", cell: (candidate) => number(candidate.victim_count) },
  { title: "Earliest start", cell: ({ earliest_start: start }) => (start === null ? "Not started" : dateTime(start)) },
];

const ORDER_OF_RULES =
  "Columns are compared from left to right: the lowest figure wins, and lastly the latest start. " +
  "kube-scheduler adds 2³¹ to the sum for each victim, so fewer victims usually win there.";

export function victimsPanel({ cycle, preemption, run }) {
  if (!preemption?.victims.length) return null;
  const name = { title: "Pod", kind: "wrap", cell: (victim) => podLink(run?.id, victim.pod) };
  // A log has only their names.
  const columns = cycle.source === "log" ? [name] : [name, ...VICTIM_COLUMNS];
  const note = `${count(preemption.victims.length, "pod")} on ${preemption.node}`;
  const victims = table({ label: "Victims", columns, rows: preemption.victims });
  return panel(
    { id: "victims", title: cycle.observed && cycle.source !== "log" ? "Our victims" : "Victims", note, flush: true },
    victims,
  );
}

export function candidatesPanel({ preemption, run }) {
  if (!preemption?.candidates.length) return null;
  const { node, rule, candidates, candidate_count } = preemption;
  const columns = [{ title: "Node", cell: (candidate) => nodeLink(run?.id, candidate.node) }, ...CANDIDATE_COLUMNS];
  const isCurrent = (candidate) => candidate.node === node;
  const best = candidates.length < candidate_count ? `; these are the best ${number(candidates.length)}` : "";
  const shown = `Evictions would make room on ${count(candidate_count, "node")}${best}.`;
  return panel(
    { id: "candidates", title: `Why ${node}`, note: badge(rule, "special"), flush: true },
    table({ label: "Candidate nodes", columns, rows: candidates, isCurrent }),
    el("p.panel-note", `${shown} ${ORDER_OF_RULES}`),
  );
}

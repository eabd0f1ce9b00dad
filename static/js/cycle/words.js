// A cycle in words. `cycle` is always the API's summary of one.

import { badge } from "../lib/components.js";
import { el } from "../lib/dom.js";
import { count, list, number } from "../lib/format.js";
import { briefStanding, caveatBadge, isShadowed, shadowAnswer } from "../watch/words.js";

const OUTCOMES = {
  scheduled: { label: "Scheduled", tone: "good" },
  preempting: { label: "Preempting", tone: "special" },
  unschedulable: { label: "Unschedulable", tone: "bad" },
  incomplete: { label: "Incomplete", tone: "warn" },
  error: { label: "Error", tone: "bad" },
};

// Today's view neither places nor refuses a pod.
const OUTCOMES_TODAY = {
  ...OUTCOMES,
  scheduled: { label: "Fits a node", tone: "info" },
  unschedulable: { label: "No fit today", tone: "warn" },
};

/** { outcome: { label, tone } } */
export function outcomesOf(run) {
  return run.mode === "review" ? OUTCOMES_TODAY : OUTCOMES;
}

/** Whose scores and durations these are, by a cycle's or a run's `source`. */
export function whose(source) {
  return source === "log" ? "the real scheduler’s log" : "schedscope’s engine";
}

/** A running pod, scored against the cluster as it is now. */
export function isTodaysView(cycle) {
  return cycle.observed?.original === false;
}

export function cycleUrl(id) {
  return `/cycles/${id}`;
}

export function outcomeBadge(cycle) {
  const caveat = caveatBadge(cycle);
  if (caveat) return caveat;
  const { label, tone } = (isTodaysView(cycle) ? OUTCOMES_TODAY : OUTCOMES)[cycle.outcome];
  return badge(label, tone);
}

/** As `kubectl describe pod` shows it. */
export function failureMessage(text) {
  return text && el("pre.message", el("span", "Scheduler’s message"), text);
}

/** A few words for a list: the node, or what stood in the way. */
export function briefResult(cycle) {
  if (cycle.outcome === "incomplete") return cycle.missing.join(" ");
  if (isShadowed(cycle) && cycle.outcome !== "error") return briefStanding(cycle);
  if (isTodaysView(cycle)) {
    if (!cycle.node) return cycle.observed.node;
    if (cycle.node === cycle.observed.node) return `${cycle.node}, still best`;
    return `${cycle.observed.node}; best: ${cycle.margin === 0 ? "a tie" : cycle.node}`;
  }
  if (cycle.outcome === "preempting") return `${cycle.nominated}, evicting ${victims(cycle)}`;
  // The last filter stopped the nodes that got furthest, so it must survive a narrow column.
  const obstacles = cycle.rejected_by.toReversed().join(", ");
  return cycle.node ?? (obstacles || cycle.message?.replace(/^0\/\d+ nodes are available: /, ""));
}

/** The answer in a sentence, as text and elements. Takes a whole result, or the stream’s top of one. */
export function answer(result) {
  const { cycle, scored } = result;
  const pod = el("strong", cycle.pod);
  if (cycle.outcome === "incomplete") return [pod, " can’t be decided from this input."];
  if (cycle.outcome === "error") return ["The attempt to place ", pod, " failed."];
  if (isShadowed(cycle)) return shadowAnswer(cycle);
  if (isTodaysView(cycle)) return [pod, " runs on ", el("strong", cycle.observed.node), standingToday(result)];
  if (cycle.outcome === "scheduled") return [pod, " goes to ", el("strong", cycle.node), lead(cycle, scored)];
  if (cycle.outcome === "preempting") {
    const evicting = ` fits nowhere yet, so it evicts ${victims(cycle)} from `;
    return [pod, evicting, el("strong", cycle.nominated), "."];
  }
  const blockers = cycle.rejected_by.length ? `: rejected by ${list(cycle.rejected_by)}` : "";
  return [pod, ` fits on no node${blockers}.`];
}

// A log may name the node but not the victims.
function victims(cycle) {
  return cycle.victims.length ? count(cycle.victims.length, "pod") : "pods";
}

function lead(cycle, { nodes, totals }) {
  if (cycle.feasible === 1) return cycle.evaluated > 1 ? ", the only node that fits." : ", the only node tried.";
  if (cycle.margin === null || nodes[0] !== cycle.node) return ".";
  if (cycle.margin > 0) {
    const cause = cycle.decided_by ? `, mostly from ${cycle.decided_by}` : "";
    return `, ${count(cycle.margin, "point")} ahead of ${nodes[1]}${cause}.`;
  }
  const tied = totals.lastIndexOf(totals[0]) + 1;
  const mayBeMore = tied === nodes.length && tied < cycle.feasible;
  return `, picked at random from ${mayBeMore ? "at least " : ""}${number(tied)} nodes tied at ${number(totals[0])}.`;
}

function standingToday({ cycle, scored: { nodes, totals }, rejected }) {
  const position = nodes.indexOf(cycle.observed.node);
  if (cycle.feasible === 0) return "; today it would fit on no node.";
  const rejection = rejected.find((group) => group.nodes?.includes(cycle.observed.node));
  if (rejection) return `, which ${rejection.plugin} would reject today; it would go to ${cycle.node}.`;
  if (position < 0) return `; today it would go to ${cycle.node}.`;
  if (cycle.feasible === 1) return ", the only node that fits it today.";
  const behind = totals[0] - totals[position];
  const rank = `, which ranks ${number(totals.indexOf(totals[position]) + 1)} of ${number(cycle.feasible)} today`;
  return behind ? `${rank}, ${count(behind, "point")} behind ${nodes[0]}.` : `${rank}.`;
}

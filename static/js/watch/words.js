// A watch, and a cycle of a shadow, in words.

import { badge } from "../lib/components.js";
import { el } from "../lib/dom.js";
import { NONE, count, duration, number } from "../lib/format.js";

const CAVEATS = {
  sampled: [
    "Sampled",
    "info",
    "The real scheduler scores only a sample of the nodes, so this rank is no disagreement.",
  ],
  differs: ["Differs", "warn", "The real scheduler decided otherwise than schedscope would have."],
};

export const WAIT_COLUMN = { title: "Waited", kind: "number", cell: ({ observed }) => waitInWords(observed) ?? NONE };

/** From creation to binding. The API server's own times are whole seconds. */
export function waitInWords({ waited }) {
  if (waited === null) return null;
  return waited ? duration(waited * 1e9) : "under 1 s";
}

export function isWatch(run) {
  return run.source === "watch" || run.mode === "shadow" || (run.source === "command" && run.mode === "continuous");
}

/** Whether the cycle looks on at a real scheduler's decision, as it was made. */
export function isShadowed({ source, observed }) {
  return source === "engine" && Boolean(observed?.original && (observed.node || observed.message));
}

/** Stands in for the outcome where ours alone would mislead. */
export function caveatBadge({ observed }) {
  if (observed?.approximate)
    return badge("Approximate", "special", "Left out of the agreement. The cycle’s page says why.");
  return observed?.agreement in CAVEATS ? badge(...CAVEATS[observed.agreement]) : null;
}

/** A few words for a list. */
export function briefStanding({ observed, node, feasible, rejected_by }) {
  if (observed.node) return `${observed.node}, ${standing(observed, feasible)}`;
  if (observed.nominated) return `preempted on ${observed.nominated}`;
  return node ? `refused, but fits ${node}` : rejected_by.join(", ") || observed.message;
}

export function shadowAnswer({ pod, observed, node, nominated, feasible }) {
  const subject = el("strong", pod);
  if (observed.node) return [subject, " went to ", el("strong", observed.node), `, ${standing(observed, feasible)}.`];
  const victims = observed.victims.length ? count(observed.victims.length, "pod") : "other pods";
  if (observed.nominated) return [subject, ` preempted ${victims} on `, el("strong", observed.nominated), "."];
  const refused = [subject, " was refused by the real scheduler"];
  if (nominated) return [...refused, `, though ours would preempt on ${nominated}.`];
  return [...refused, node ? `, though it fits ${node}.` : ", as it would be by ours."];
}

export function standing({ rank }, feasible) {
  return rank ? `rank ${number(rank)} of ${number(feasible)}` : "which we would reject";
}

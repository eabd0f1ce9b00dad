// The two rows of figures: cycles by outcome, and the queue's depths.

import { outcomesOf } from "../cycle/words.js";
import { withQuery } from "../lib/api.js";
import { stats } from "../lib/components.js";
import { el, refill } from "../lib/dom.js";
import { NONE, number } from "../lib/format.js";
import { runCyclesUrl } from "../runs/words.js";

const QUEUES = [
  ["active", "Queue: active", "Pods that are ready for a cycle"],
  ["backoff", "Backing off", "Pods that wait out a delay before their next attempt"],
  ["unschedulable", "Unschedulable pool", "Pods that wait for the cluster to change"],
  ["gated", "Gated", "Pods that a scheduling gate holds back"],
];

function figures(id, describe) {
  const element = el("div", { id });
  let run;
  return { element, run: (message) => (run = message.run), draw: () => void refill(element, stats(describe(run))) };
}

export function outcomeFigures() {
  return figures("outcomes", (run) => {
    const link = (total, outcome) => el("a", { href: withQuery(runCyclesUrl(run), { outcome }) }, number(total));
    const outcomes = Object.entries(outcomesOf(run)).map(([outcome, { label, tone }]) => {
      const total = run.outcomes[outcome];
      if (total) return { label, tone, value: link(total, outcome), title: "Cycles with this outcome" };
      return outcome !== "error" && { label, tone: "neutral", value: "0" };
    });
    return [{ label: "Cycles", value: link(run.cycles) }, ...outcomes];
  });
}

export function queueFigures() {
  return figures("queue", ({ queue }) =>
    QUEUES.map(([key, label, title]) => {
      const value = key in queue ? number(queue[key]) : NONE;
      return { label, title, value, tone: !queue[key] && "neutral" };
    }),
  );
}

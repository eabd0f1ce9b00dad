// Every attempt to place one pod.

import { fixesPanel } from "../cycle/causes-panel.js";
import { CYCLE_COLUMNS, durationColumn } from "../cycle/columns.js";
import { explained, explainer } from "../cycle/explained.js";
import { cycleUrl, failureMessage, isTodaysView, whose } from "../cycle/words.js";
import { get } from "../lib/api.js";
import { bullets, notice } from "../lib/components.js";
import { el } from "../lib/dom.js";
import { dateTime, duration, number } from "../lib/format.js";
import { nodeLink, nodeOf, workloadLink } from "./links.js";
import { cyclesPanel, name, run, showAnswer, showSubject, showUnknown } from "./subject.js";
import { untriedList, untriedPods } from "./untried.js";

const query = { pod: name };

showSubject(query, async () => {
  const ends = ["oldest", "newest"].map((sort) => get("/api/cycles", { ...query, run: run.id, sort, limit: 1 }));
  const [[first], [last]] = (await Promise.all(ends)).map(({ items }) => items);
  const [untried] = last ? [] : (await untriedPods(run, query)).items;
  if (untried) return showUntried(untried);
  if (!last) return showUnknown("pod");
  showAnswer(
    [el("strong", name), standing(last), " ", el("a", { href: cycleUrl(last.id) }, "Why?")],
    owner(last),
    [period(first, last), `From ${whose(last.source)}`].join(" · "),
  );
  const { attempt, date, outcome, result, feasible, margin, why } = CYCLE_COLUMNS;
  const columns = [attempt, date, outcome, result, feasible, margin, durationColumn(run.source), why];
  const message = last.observed?.message ?? last.message;
  // A later pod of the same name, as in a StatefulSet, may be gated.
  const successor = untriedList();
  successor.show([run], query);
  const attempts = cyclesPanel({ title: "Attempts", columns, query });
  return [successor.element, cause(last), failureMessage(message), attempts];
});

function owner({ workload }) {
  return workload ? ["A pod of ", workloadLink(run.id, name.split("/")[0], workload), " · "] : null;
}

async function showUntried(untried) {
  const { reason, scheduler, sentence } = untried;
  const state = reason === "gated" ? " is gated." : [" is waiting for ", el("strong", scheduler), "."];
  showAnswer([el("strong", name), state], owner(untried), "Pending, without a cycle");
  if (reason !== "gated") {
    const option = el("code", `--map-scheduler ${scheduler}=${run.profiles[0]}`);
    const advice = ["To score it here, start a run with that scheduler’s configuration, or with ", option, "."];
    return [el("p.lead", `${sentence} If the cluster has none either, the pod stays Pending.`), el("p", advice)];
  }
  const found = await get(`/api/runs/${run.id}/untried-pods/explanation`, query).catch(() => null);
  if (!found) return el("p.lead", sentence);
  const caveats = found.caveats.length > 0 && notice("info", bullets(found.caveats));
  return [...opening(found), caveats, fixesPanel(found)];
}

function opening({ sentence, reasoning }) {
  return [el("p.lead", sentence), reasoning && el("p.reasoning", reasoning)];
}

// For a pod that is still waiting, what its last attempt's page would lead with.
function cause(last) {
  if (last.outcome !== "unschedulable" || last.source === "log" || nodeOf(last)) return null;
  const render = (found) => [...opening(found), fixesPanel(found)];
  return explained({ explainer: explainer(`/api/cycles/${last.id}`) }, render);
}

function standing(last) {
  const attempt = last.attempt > 1 ? `attempt ${number(last.attempt)}` : "its first attempt";
  const node = nodeOf(last);
  if (node && isTodaysView(last)) return [" runs on ", el("strong", nodeLink(run.id, node)), "."];
  if (node) return [" went to ", el("strong", nodeLink(run.id, node)), ` at ${attempt}.`];
  if (last.observed?.message) return ` was refused by the real scheduler at ${attempt}.`;
  if (last.nominated) return [" was waiting for evictions on ", nodeLink(run.id, last.nominated), ` after ${attempt}.`];
  if (last.outcome === "incomplete") return " can’t be decided from this input.";
  if (last.outcome === "error") return ` met an error at ${attempt}.`;
  return ` was left Pending at ${attempt}.`;
}

// In a run from files, the time between attempts is only how long the engine took.
function period(first, last) {
  const isTimed = last.source === "log" || !["pending", "replay", "review"].includes(run.mode);
  if (first.id === last.id || !isTimed) return dateTime(last.at);
  return `Tried over ${duration((last.at - first.at) * 1e9)}, until ${dateTime(last.at)}`;
}

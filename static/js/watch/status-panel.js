// The connection to a watched cluster, its gaps, and how often the real scheduler agrees with us.

import { get, withQuery } from "../lib/api.js";
import { notice, panel, stats } from "../lib/components.js";
import { el, refill } from "../lib/dom.js";
import { NONE, count, dateTime, duration, number } from "../lib/format.js";
import { table } from "../lib/table.js";
import { runCyclesUrl } from "../runs/words.js";

const REFRESH_INTERVAL = 1000;
const STATES = {
  connected: ["Connected", "good"],
  connecting: ["Connecting", "neutral"],
  disconnected: ["Disconnected", "bad"],
  standby: ["Standing by", "warn"],
  stopped: ["Stopped", "neutral"],
};
const percent = new Intl.NumberFormat("en", { style: "percent", maximumFractionDigits: 1, roundingMode: "floor" });

/** Two of the live page's panels: the figures go above the cycles, and the gaps below. */
export function statusPanels(run) {
  const [status, gaps] = [el("div.stack", { id: "watch" }), el("div", { hidden: true })];
  let nextRefresh = 0;

  function show(watch) {
    const problem = `${watch.problem.replace(/\.$/, "")}. schedscope keeps trying.`;
    const trouble = watch.problem && notice(STATES[watch.state][1], problem);
    refill(status, trouble || null, stats(figures(watch)), watch.agreement.sampled > 0 && samplingNote());
    gaps.hidden = !watch.gaps.length;
    refill(gaps, gapsPanel(run, watch));
  }

  // Lag and connection change without any message, so this asks to be drawn again for as long as the page is shown.
  function draw() {
    if (performance.now() < nextRefresh) return false;
    nextRefresh = Infinity;
    get(`/api/runs/${run.id}/watch`)
      .then(show, () => refill(status))
      .finally(() => (nextRefresh = performance.now() + REFRESH_INTERVAL));
    return false;
  }

  return [{ element: status, draw, run() {} }, { element: gaps }];
}

function figures({ state, lag, gaps, agreement, bind, evict, bound, context }) {
  const [label, tone] = STATES[state];
  const figure = (label, total, title, tone) => ({
    label,
    title,
    value: number(total),
    tone: total ? tone : "neutral",
  });
  const connection = [
    { label: bind ? "Binding for " + bind : "Read-only shadow", value: label, tone, title: context },
    {
      label: "Lag",
      value: state === "connected" ? lagInWords(lag) : NONE,
      title: "From a change’s arrival to its use",
    },
    figure("Gaps", gaps.length, "Times when the cluster was not being followed", "warn"),
  ];
  if (bind) return [...connection, figure("Pods bound", bound), { label: "Evicts", value: evict ? "Yes" : "No" }];
  const rate = agreement.rate === null ? NONE : percent.format(agreement.rate);
  return [
    ...connection,
    { label: "Agreement", value: rate, title: "The share of cycles that don’t differ, approximate ones aside" },
    figure("Same decision", agreement.agrees, "One of our best nodes, or a refusal like ours", "good"),
    figure("Lower rank, sampled", agreement.sampled, "The real scheduler may not have seen the better nodes", "info"),
    figure("Differ", agreement.differs, "In a burst, bindings can arrive in another order than they were made", "warn"),
  ];
}

function lagInWords(lag) {
  return lag ? duration(lag) : "None";
}

function samplingNote() {
  const text = "The real scheduler scores only a sample of this cluster’s nodes, so a lower rank isn’t a disagreement.";
  return el("p.muted.small", text);
}

function gapsPanel(run, { gaps, bind }) {
  function effect({ until, relisted, approximate, after_cycle }) {
    if (until === null) return NONE;
    if (!approximate) return relisted || bind ? "Listed afresh" : "Caught up";
    const query = { from_number: after_cycle + 1, sort: "oldest" };
    return el("a", { href: withQuery(runCyclesUrl(run), query) }, count(approximate, "approximate cycle"));
  }
  const columns = [
    { title: "From", kind: "time", cell: ({ since }) => dateTime(since) },
    {
      title: "Lasted",
      kind: "number",
      cell: ({ since, until }) => (until ? duration((until - since) * 1e9) : "Ongoing"),
    },
    { title: "Cause", kind: "wrap fill", cell: ({ reason }) => reason },
    { title: "Afterwards", cell: effect },
  ];
  const heading = { id: "gaps", title: "Gaps", note: "when the cluster was not being followed", flush: true };
  return panel(heading, table({ label: "Gaps", columns, rows: gaps.toReversed() }));
}

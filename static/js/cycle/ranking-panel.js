// The best nodes as stacked bars, a segment for each plugin.

import { pluginColor } from "../lib/colors.js";
import { panel, pluginLabel } from "../lib/components.js";
import { el } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { nodeButton } from "./selection.js";
import { openWorking } from "./working.js";

export function rankingPanel(result, { columns, top }) {
  if (!top.length) return null;
  // What these nodes got alike goes first, so that the segments that differ start from one line.
  const isLevel = ({ index }) => top.every(({ scores }) => scores[index] === top[0].scores[index]);
  const order = columns
    .map((column, index) => ({ ...column, index }))
    .sort((a, b) => b.uniform - a.uniform || isLevel(b) - isLevel(a));
  const longest = Math.max(...top.map(({ scores }) => scores.reduce((sum, score) => sum + Math.max(score, 0), 0)), 1);
  const rows = top.map((bar) => [
    el("span.ranking-node", { class: bar.node === result.cycle.node && "chosen" }, nodeButton(bar.node)),
    el(
      "span.segments-bar",
      order.map((column) => segment(result, bar, column, longest)),
    ),
    el("span.number", number(bar.total)),
  ]);
  const legend = order.map(({ plugin, uniform, lowest }) =>
    el("span", { class: uniform && "dimmed", title: lowest ? `Lowest on ${lowest}` : null }, pluginLabel(plugin)),
  );
  const note = order[0].uniform && "Faded plugins gave every node the same score, so they decided nothing.";
  return panel(
    { id: "ranking", title: "Best nodes", note: `${top.length} of ${number(result.cycle.feasible)}` },
    el("div.ranking", rows),
    el("div.ranking-legend", legend),
    note && el("p.muted.small", note),
  );
}

// The table of nodes offers the same workings to the keyboard, so the segments are for the pointer only.
function segment(result, { node, scores }, { plugin, uniform, index }, longest) {
  if (scores[index] <= 0) return null;
  return el("span", {
    class: uniform && "dimmed",
    title: `${plugin}: ${number(scores[index])}`,
    vars: { color: pluginColor(plugin), size: scores[index] / longest },
    onclick: () => openWorking(result, node, plugin),
  });
}

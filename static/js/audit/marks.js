// Marks changes of the controls on a latency chart. `latency` is what /api/runs/ID/latency returns.

import { get } from "../lib/api.js";
import { plotText, plotTime } from "../lib/chart.js";
import { tokenColor } from "../lib/colors.js";
import { clock } from "../lib/format.js";

const MOST_CHANGES = 200;
const MOST_LINES = 8;

/** Those in the charted period, oldest first. The chart matters more than its marks, so a failure gives none. */
export async function controlChanges(runId, { at, resolution }) {
  if (!at.length) return [];
  const period = { since: at[0], until: at.at(-1) + resolution, limit: MOST_CHANGES };
  return get(`/api/runs/${runId}/control-changes`, period).then(
    ({ items }) => items.sort((a, b) => a.at - b.at),
    () => [],
  );
}

/** The figure, with a dotted line and a flag at each point in which something changed. */
export function withMarks({ traces, layout }, latency, changes) {
  const color = tokenColor("special");
  const marks = [...Map.groupBy(changes, (change) => position(latency, change))];
  const line = { color, width: 1, dash: "dot" };
  const shapes = marks.map(([x]) => ({ type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line }));
  const flag = { text: "▼", yref: "paper", y: 1, yanchor: "middle", showarrow: false, font: { color, size: 11 } };
  const annotations = marks.map(([x, together]) => ({ ...flag, x, hovertext: describe(together) }));
  return {
    traces,
    layout: {
      ...layout,
      shapes: [...(layout.shapes ?? []), ...shapes],
      annotations: [...(layout.annotations ?? []), ...annotations],
    },
  };
}

// With a point for each cycle the axis counts cycles, and the mark goes just before the first that came after.
function position({ at, first, resolution }, change) {
  if (resolution > 0) return plotTime(Math.floor(change.at / resolution) * resolution);
  return (first[at.findIndex((time) => time >= change.at)] ?? first.at(-1)) - 0.5;
}

function describe(changes) {
  const lines = changes.flatMap(({ at, by, text }) => text.split("; ").map((part) => `${part} (${by}, ${clock(at)})`));
  const shown = lines.length > MOST_LINES ? [...lines.slice(0, MOST_LINES), "…and more, in the audit log"] : lines;
  return shown.map(plotText).join("<br>");
}

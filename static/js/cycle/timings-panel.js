// Where the cycle's time went, by extension point and plugin.

import { pluginColor } from "../lib/colors.js";
import { bar, emptyState, panel, pluginLabel } from "../lib/components.js";
import { el } from "../lib/dom.js";
import { duration } from "../lib/format.js";
import { table } from "../lib/table.js";
import { whose } from "./words.js";

export function timingsPanel({ cycle, timings }) {
  const heading = { id: "timings", title: "Timings", note: `from ${whose(cycle.source)}`, flush: true };
  if (!timings) return panel(heading, emptyState("No timings were recorded for this cycle"));
  const fraction = (nanoseconds) => nanoseconds / (timings.total || 1);
  const span = ({ length, start, color }) => bar(fraction(length), { start: fraction(start), color });
  const columns = [
    { title: "Step", cell: (step) => step.label },
    { title: "Took", kind: "number", cell: (step) => duration(step.length) },
    { title: "Share of the cycle", unseen: true, kind: "fill", cell: span },
  ];
  const unsampled = cycle.source === "engine" && !Object.keys(timings.plugins).length;
  return panel(
    heading,
    table({ label: "Timings", columns, rows: steps(timings) }),
    unsampled && el("p.panel-note", "Plugins were not timed in this cycle (see pluginMetricsSamplePercent)."),
  );
}

// Only lengths are recorded, so the steps are laid end to end.
function steps({ total, points, plugins }) {
  const rows = [{ label: el("strong", "Whole cycle"), start: 0, length: total }];
  let pointStart = 0;
  for (const [point, pointLength] of Object.entries(points)) {
    rows.push({ label: el("strong", point), start: pointStart, length: pointLength });
    let start = pointStart;
    for (const [plugin, length] of Object.entries(plugins[point] ?? {})) {
      rows.push({ label: el("span.indent", pluginLabel(plugin)), start, length, color: pluginColor(plugin) });
      start += length;
    }
    pointStart += pointLength;
  }
  return rows;
}

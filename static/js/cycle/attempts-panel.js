// The pod's other attempts in the same run.

import { podUrl } from "../history/links.js";
import { get } from "../lib/api.js";
import { errorState, panel } from "../lib/components.js";
import { el } from "../lib/dom.js";
import { table } from "../lib/table.js";
import { CYCLE_COLUMNS, durationColumn } from "./columns.js";

const MOST_ATTEMPTS = 12;

export function attemptsPanel({ cycle, run }) {
  if (!run) return null;
  const placeholder = el("div", { hidden: true });
  const everyAttempt = el("a", { href: podUrl(run.id, cycle.pod) }, "Every attempt");
  function show(content, more = false) {
    const heading = { id: "attempts", title: "This pod’s attempts", note: "newest first", flush: true };
    placeholder.replaceWith(panel({ ...heading, actions: more && everyAttempt }, content));
  }
  get("/api/cycles", { run: run.id, pod: cycle.pod, limit: MOST_ATTEMPTS }).then(
    ({ items, next }) => items.length > 1 && show(attemptsTable(cycle, items), Boolean(next)),
    (error) => show(errorState(error)),
  );
  return placeholder;
}

function attemptsTable(cycle, newest) {
  const rows = newest.some(({ id }) => id === cycle.id) ? newest : [...newest, cycle];
  const { attempt, time, outcome, result, feasible } = CYCLE_COLUMNS;
  const columns = [attempt, time, outcome, result, feasible, durationColumn(cycle.source)];
  return table({ label: "Attempts", columns, rows, isCurrent: ({ id }) => id === cycle.id });
}

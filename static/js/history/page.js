// The search across runs.

import { CYCLE_COLUMNS, MIXED_DURATION_COLUMN } from "../cycle/columns.js";
import { emptyState } from "../lib/components.js";
import { byId, el, fill } from "../lib/dom.js";
import { pageData } from "../lib/page.js";
import { runUrl } from "../runs/words.js";
import { searchPanel } from "./search-panel.js";

const runs = pageData("runs-data");
const names = new Map(runs.map(({ id, name }) => [id, name]));
const run = {
  title: "Run",
  kind: "number",
  cell: ({ run: id }) => el("a", { href: runUrl({ id }), title: names.get(id) }, id),
};
const { number, date, podPage, workload, outcome, result, feasible, margin, why } = CYCLE_COLUMNS;
const columns = [run, number, date, podPage, workload, outcome, result, feasible, margin, MIXED_DURATION_COLUMN, why];
const start = el("p", el("a", { href: "/runs" }, "Start a run"), ", and its cycles appear here.");
const noRuns = emptyState("No runs yet", start);
fill(byId("view"), runs.length ? searchPanel({ columns, runs }).element : el("div.panel", noRuns));

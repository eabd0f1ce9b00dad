// The search across runs.

import { CYCLE_COLUMNS, MIXED_DURATION_COLUMN } from "../cycle/columns.js";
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
fill(byId("view"), searchPanel({ columns, runs }).element);

// Every cycle of one run.

import { CYCLE_COLUMNS, durationColumn } from "../cycle/columns.js";
import { CycleList } from "../cycle/list.js";
import { outcomesOf } from "../cycle/words.js";
import { button, panel } from "../lib/components.js";
import { byId, fill } from "../lib/dom.js";
import { dropdown, searchBox } from "../lib/inputs.js";
import { pageData } from "../lib/page.js";
import { follow } from "../lib/stream.js";
import { getParam, setParams } from "../lib/url-state.js";
import { showRunHeading } from "./heading.js";

const SORT_OPTIONS = [
  ["newest", "Newest first"],
  ["oldest", "Oldest first"],
  ["slowest", "Slowest first"],
];

let run = pageData("run-data");
let listedCycles = run.cycles;
const { number, time, pod, outcome, result, feasible, margin } = CYCLE_COLUMNS;
const list = new CycleList([number, time, pod, outcome, result, feasible, margin, durationColumn(run.source)]);
const refresh = button("Show new cycles", search);

function search() {
  listedCycles = run.cycles;
  refresh.hidden = true;
  list.show({ ...Object.fromEntries(new URLSearchParams(location.search)), run: run.id });
}

// A link from a chart narrows the list to a range of cycles.
function rangeButton() {
  const [from, to] = [getParam("from_number"), getParam("to_number")];
  function clear({ currentTarget }) {
    setParams({ from_number: null, to_number: null });
    currentTarget.remove();
    search();
  }
  return Boolean(from && to) && button(`Only cycles ${from} to ${to} ×`, clear, { title: "Show all cycles" });
}

const outcomes = Object.entries(outcomesOf(run)).map(([key, { label }]) => [key, label]);
const actions = [
  refresh,
  rangeButton(),
  searchBox({ param: "pod", label: "Pod (namespace/name)", onChange: search, delay: 300 }),
  searchBox({ param: "node", label: "Node", onChange: search, delay: 300 }),
  dropdown({ param: "outcome", label: "Outcome", options: [["", "Any outcome"], ...outcomes], onChange: search }),
  dropdown({ param: "sort", label: "Order", options: SORT_OPTIONS, onChange: search }),
];
showRunHeading(run);
fill(byId("view"), panel({ title: "Cycles", actions, flush: true }, list.element));
search();
follow(() => `/ws/runs/${run.id}?after=${run.cycles}`, {
  run(message) {
    run = message.run;
    showRunHeading(run);
    refresh.hidden = run.cycles === listedCycles;
  },
});

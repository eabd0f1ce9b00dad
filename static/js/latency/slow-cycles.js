// The cycles behind one spike, beside the waterfall of one of them. Both choices are in the address.

import { timingsPanel } from "../cycle/timings-panel.js";
import { cycleUrl } from "../cycle/words.js";
import { clippedPodLink } from "../history/links.js";
import { get } from "../lib/api.js";
import { button, emptyState, errorState, loadingState, panel } from "../lib/components.js";
import { el, fill, refill } from "../lib/dom.js";
import { clock, count, duration, number } from "../lib/format.js";
import { table } from "../lib/table.js";
import { getParam, setParams } from "../lib/url-state.js";

const PARAMS = { culprit: "culprit", since: "from", until: "to", min_duration: "over" };

export class SlowCycles {
  element = el("div.columns.top", { hidden: true });
  #list = el("div");
  #waterfall = el("div");
  #run;
  #onChange;
  #request;
  #isPaging = false;

  constructor(run, onChange) {
    this.#run = run;
    this.#onChange = onChange;
    const actions = button("Close", () => this.open(null));
    const heading = { id: "slow-cycles", title: "The spike’s cycles", note: "slowest first", actions, flush: true };
    fill(this.element, panel(heading, this.#list), this.#waterfall);
    this.#start();
  }

  isOpen(spike) {
    const [since, until] = [PARAMS.since, PARAMS.until].map((name) => Number(getParam(name)));
    return spike.culprit === getParam(PARAMS.culprit) && (spike.since === since || spike.until === until);
  }

  open(spike, min_duration) {
    const values = spike ? { ...spike, min_duration } : {};
    const entries = Object.entries(PARAMS).map(([key, param]) => [param, values[key]]);
    setParams({ ...Object.fromEntries(entries), cycle: null });
    this.#start();
    this.#onChange();
  }

  /** The open spike may go on. Its newer cycles join the list, unless the reader has paged on. */
  follow(spike) {
    if (this.#isPaging || spike.until <= Number(getParam(PARAMS.until))) return;
    setParams({ [PARAMS.until]: spike.until });
    this.#load([], null);
  }

  #start() {
    this.#isPaging = false;
    this.element.hidden = !getParam(PARAMS.culprit);
    fill(this.#list, !this.element.hidden && loadingState());
    fill(this.#waterfall);
    if (!this.element.hidden) this.#load([], null);
  }

  async #load(earlier, cursor) {
    this.#isPaging = earlier.length > 0;
    const query = Object.fromEntries(Object.entries(PARAMS).map(([key, param]) => [key, getParam(param)]));
    const request = (this.#request = get(`/api/runs/${this.#run.id}/latency/slow-cycles`, { ...query, cursor }));
    try {
      const { items, next } = await request;
      if (request !== this.#request) return;
      if (!items.length && next) return this.#load(earlier, next);
      fill(this.#list);
      this.#show([...earlier, ...items], next);
    } catch (error) {
      fill(
        this.#list,
        errorState(error, () => this.#load(earlier, cursor)),
      );
    }
  }

  #show(rows, next) {
    if (!rows.length) return fill(this.#list, emptyState("These cycles are no longer kept", "Charts outlive them."));
    const current = rows.find((cycle) => String(cycle.number) === getParam("cycle")) ?? rows[0];
    const pick = (cycle) => {
      setParams({ cycle: cycle.number });
      this.#show(rows, next);
    };
    const picker = (cycle) => button("Waterfall", () => pick(cycle), { "aria-pressed": String(cycle === current) });
    const columns = [
      { title: "Cycle", kind: "number", cell: (cycle) => number(cycle.number) },
      { title: "Time", kind: "time", cell: (cycle) => clock(cycle.at) },
      { title: "Pod", kind: "clip", cell: (cycle) => clippedPodLink(cycleUrl(cycle.id), cycle.pod) },
      { title: "Took", kind: "number", cell: (cycle) => duration(cycle.timings.total) },
      { title: "Waterfall", unseen: true, kind: "number", cell: picker },
    ];
    const more = next && button("Show more", () => this.#load(rows, next));
    refill(
      this.#list,
      table({ label: "Slow cycles", columns, rows, isCurrent: (cycle) => cycle === current }),
      el("div.panel-note.row", `${next ? "The first " : ""}${count(rows.length, "cycle")}`, more),
    );
    const waterfall = timingsPanel({ cycle: current, timings: current.timings });
    waterfall.querySelector("h2").textContent = `Cycle ${number(current.number)}`;
    fill(this.#waterfall, waterfall);
  }
}

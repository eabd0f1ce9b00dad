// A table of the cycles that match a query, a page at a time. The server filters, sorts and pages.

import { get } from "../lib/api.js";
import { button, emptyState, errorState, loadingState } from "../lib/components.js";
import { el, fill } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { table } from "../lib/table.js";
import { getParam, setParams } from "../lib/url-state.js";

const PAGE_SIZE = 50;

/** The page that it shows is `cursor` in the address. */
export class CycleList {
  element = el("div.cycle-list");
  #columns;
  #help;
  #query;
  #request;
  #earlier = []; // the cursors of the pages before this one

  /** `help` is shown if no cycle matches. */
  constructor(columns, help) {
    this.#columns = columns;
    this.#help = help;
  }

  /** `query` holds parameters of /api/cycles. */
  show(query) {
    this.#query = query;
    this.#earlier = [];
    return this.#load();
  }

  // One request searches only so far, so a page of rare matches may take several. Each shows what it has found.
  async #load() {
    const request = (this.#request = {});
    const rows = [];
    let cursor = getParam("cursor");
    fill(this.element, loadingState());
    try {
      do {
        const { items, next } = await get("/api/cycles", { ...this.#query, cursor, limit: PAGE_SIZE - rows.length });
        if (request !== this.#request) return;
        rows.push(...items);
        cursor = next;
        fill(this.element, this.#render(rows, next));
      } while (cursor && rows.length < PAGE_SIZE);
    } catch (error) {
      if (request === this.#request)
        fill(
          this.element,
          errorState(error, () => this.#turnTo("")),
        );
    }
  }

  #render(rows, next) {
    const cycles = rows.length > 0 && table({ label: "Cycles", columns: this.#columns, rows });
    if (next && rows.length < PAGE_SIZE) return [cycles, loadingState("Searching further…")];
    const here = getParam("cursor");
    if (!cycles && !here) return emptyState("No cycle matches", this.#help);
    const back = here && button(this.#earlier.length ? "← Previous" : "← First page", () => this.#turnBack());
    const forward = next && button("Next →", () => this.#turnForward(here, next));
    const extent = count(rows.length, "cycle") + (here || next ? " on this page" : "");
    return [cycles, el("div.panel-note.row", extent, el("div.row.push", back || null, forward))];
  }

  #turnForward(here, next) {
    this.#earlier.push(here);
    this.#turnTo(next);
  }

  #turnBack() {
    this.#turnTo(this.#earlier.pop());
  }

  #turnTo(cursor) {
    setParams({ cursor });
    this.#load();
  }
}

// A table of the cycles that match a query, a page at a time. The server filters, sorts and pages.

import { get } from "../lib/api.js";
import { button, emptyState, errorState, loadingState } from "../lib/components.js";
import { el, fill } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { table } from "../lib/table.js";

const PAGE_SIZE = 100;

export class CycleList {
  element = el("div");
  #columns;
  #query;

  constructor(columns) {
    this.#columns = columns;
  }

  /** `query` holds parameters of /api/cycles. */
  show(query) {
    this.#query = query;
    fill(this.element, loadingState());
    return this.#load(query, [], null);
  }

  async #load(query, earlier, cursor) {
    const content = await get("/api/cycles", { ...query, cursor, limit: PAGE_SIZE }).then(
      ({ items, next }) => this.#render(query, [...earlier, ...items], next),
      (error) => errorState(error, () => this.#load(query, earlier, cursor)),
    );
    if (query === this.#query) fill(this.element, content);
  }

  #render(query, rows, next) {
    if (!rows.length) return emptyState("No cycle matches", "A name must be given in full. Or try fewer filters.");
    const more = next && button("Show more", () => this.#load(query, rows, next));
    const extent = next ? `The first ${count(rows.length, "cycle")}` : count(rows.length, "cycle");
    return [table({ label: "Cycles", columns: this.#columns, rows }), el("div.panel-note.row", extent, more)];
  }
}

// The period on view. It is in the address: a zoom as `since` and `until`, or else a `window` that follows the newest.

import { button } from "../lib/components.js";
import { el } from "../lib/dom.js";
import { clock, dateTime } from "../lib/format.js";
import { chosen, dropdown } from "../lib/inputs.js";
import { getParam, setParams } from "../lib/url-state.js";

const RECENT = [
  ["3600", "Last hour"],
  ["300", "Last 5 min"],
  ["21600", "Last 6 hours"],
  ["86400", "Last day"],
  ["604800", "Last week"],
];
const EVERYTHING = ["all", "All of it"];
const DAY = 86400;

export class Period {
  #windows;
  #onChange;
  #shown = null;
  #select;
  #range = el("span.period-range");
  #status = el("span.muted.small");
  #zoomOut = button("Zoom out", () => this.#widen(), { "aria-keyshortcuts": "z", title: "Key: z" });
  #toggle = button("", () => this.zoom(this.zoomed ? null : this.#shown), { "aria-keyshortcuts": "p" });

  constructor({ endless, onChange }) {
    this.#windows = endless ? [...RECENT, EVERYTHING] : [EVERYTHING, ...RECENT];
    this.#onChange = onChange;
    this.#select = dropdown({ param: "window", label: "Period", options: this.#windows, onChange });
    this.element = el("div.row", this.#select, this.#range, this.#zoomOut, this.#toggle, this.#status);
  }

  /** [since, until] in seconds, or null. */
  get zoomed() {
    const range = ["since", "until"].map((name) => Number(getParam(name)));
    return range[0] > 0 && range[1] > range[0] && range[1] < 1e11 ? range : null;
  }

  /** Parameters for the API. */
  get query() {
    const [since, until] = this.zoomed ?? [];
    return this.zoomed ? { since, until } : { last: Number(chosen("window", this.#windows)) };
  }

  zoom(range) {
    const [since, until] = range ? [Math.floor(range[0] * 1000) / 1000, (Math.floor(range[1] * 1000) + 1) / 1000] : [];
    setParams({ since, until });
    this.#onChange();
  }

  /** `axis` is what the API answered for this period. */
  show({ at, resolution }, isLive) {
    const { zoomed } = this;
    this.#shown = at.length ? [at[0], at.at(-1) + resolution] : null;
    this.#select.hidden = Boolean(zoomed);
    this.#zoomOut.hidden = this.#range.hidden = !zoomed;
    this.#toggle.hidden = !zoomed && !(isLive && this.#shown);
    this.#toggle.textContent = zoomed ? (isLive ? "Follow live" : "Reset the zoom") : "Pause";
    this.#status.textContent = `${isLive && !zoomed ? "Following live. " : ""}Drag across a chart to zoom.`;
    if (zoomed) {
      const [since, until] = zoomed;
      this.#range.textContent = `${dateTime(since)} to ${until - since < DAY ? clock(until) : dateTime(until)}`;
    }
  }

  #widen() {
    const [since, until] = this.zoomed;
    this.zoom([since - (until - since), until + (until - since)]);
  }
}

// A menu of downloads.

import { withQuery } from "../lib/api.js";
import { el } from "../lib/dom.js";

const FORMATS = { markdown: "Markdown", csv: "CSV", json: "JSON" };

export function exportMenu(path, query = {}, note = null) {
  const links = Object.entries(FORMATS).map(([format, label]) =>
    el("a.button", { href: withQuery(path, { ...query, format }), download: true }, label),
  );
  return el(
    "details.menu",
    el("summary.button", "Export ▾"),
    el("div.stack", links, note && el("span.muted.small", note)),
  );
}

export function searchExportMenu(query) {
  return exportMenu("/api/cycles/export", query, "Up to 100,000 cycles");
}

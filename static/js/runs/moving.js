// Takes a run to another installation, as one file.

import { upload } from "../lib/api.js";
import { button, notice } from "../lib/components.js";
import { el, fill } from "../lib/dom.js";
import { dialog } from "../lib/feedback.js";
import { hasRole } from "../lib/page.js";
import { runUrl } from "./words.js";

export function exportLink(run) {
  const title = "One file that another installation can load. It holds the whole cluster.";
  const link = { href: `/api/runs/${run.id}/export`, download: "", title };
  return hasRole("operator") && el("a.button.quiet", link, "Export");
}

export async function askForExport() {
  const file = el("input", { type: "file", accept: ".schedscope", required: true });
  const status = el("div", { role: "status" });
  const closing = new AbortController();
  const start = button("Load the run", load, { class: "primary" });

  function showProgress(fraction) {
    const text = fraction < 1 ? "Uploading…" : "Checking and storing…";
    fill(status, el("span.row.muted", el("progress", { value: fraction < 1 && fraction, "aria-label": text }), text));
  }
  async function load() {
    if (!file.reportValidity()) return;
    const form = new FormData();
    form.append("file", file.files[0]);
    start.disabled = true;
    try {
      location.assign(
        runUrl(await upload("/api/runs/load", form, { onProgress: showProgress, signal: closing.signal })),
      );
    } catch (error) {
      fill(status, notice("bad", error.message));
      start.disabled = false;
    }
  }

  const help = el("span.muted.small", "A .schedscope file, from a run’s Export button or from schedscope export.");
  const buttons = el("div.row", el("button.button.push", { formnovalidate: true }, "Cancel"), start);
  await dialog("Load an exported run", el("label.field", el("span", "Exported run"), file, help), status, buttons);
  closing.abort();
}

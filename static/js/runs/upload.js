// Starts a run from the dialog in templates/includes/upload.html.

import { upload } from "../lib/api.js";
import { byId, el, fill } from "../lib/dom.js";
import { runUrl } from "./words.js";

export function setUpUpload() {
  const dialog = byId("upload");
  const form = dialog.querySelector("form");
  byId("new-run").addEventListener("click", () => dialog.showModal());
  byId("upload-cancel").addEventListener("click", () => dialog.close());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const closing = new AbortController();
    dialog.onclose = () => closing.abort();
    submit(form, closing.signal);
  });
  acceptDrops(dialog, form.elements.files);
}

// Files dropped anywhere on the page go into the form.
function acceptDrops(dialog, input) {
  document.addEventListener("dragover", (event) => event.preventDefault());
  document.addEventListener("drop", (event) => {
    if (event.target.matches("input") || !event.dataTransfer.files.length) return;
    event.preventDefault();
    input.files = event.dataTransfer.files;
    dialog.showModal();
  });
}

async function submit(form, signal) {
  const [start, failure] = [byId("upload-start"), byId("upload-error")];
  start.disabled = failure.hidden = true;
  try {
    const run = await upload("/api/runs", new FormData(form), { onProgress: showProgress, signal });
    location.assign(runUrl(run));
  } catch (error) {
    fill(failure, error.message).hidden = signal.aborted;
  } finally {
    start.disabled = false;
    fill(byId("upload-status"));
  }
}

function showProgress(fraction) {
  const text = fraction < 1 ? "Uploading…" : "Reading the files…";
  fill(byId("upload-status"), el("progress", { value: fraction < 1 && fraction, "aria-label": text }), text);
}

// Starts a run from the dialog in templates/includes/upload.html.

import { get, upload } from "../lib/api.js";
import { byId, el, fill } from "../lib/dom.js";
import { dialog as showDialog, reporting } from "../lib/feedback.js";
import { getParam } from "../lib/url-state.js";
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
  reporting(offerConfigurations)(dialog, form.elements.config_from_run);
}

// A log's page links here with its own run chosen.
async function offerConfigurations(dialog, select) {
  const wanted = getParam("config_from_run");
  const { items } = await get("/api/runs", { limit: 200 });
  if (wanted && !items.some(({ id }) => `${id}` === wanted)) items.push(await get(`/api/runs/${Number(wanted)}`));
  const logs = items.filter((run) => run.has_logged_configuration);
  const options = logs.map(({ id, name }) => el("option", { value: id, selected: `${id}` === wanted }, name));
  fill(select, el("option", { value: "" }, "None"), options).closest("label").hidden = !logs.length;
  if (!select.value) return;
  select.closest("details").open = true;
  dialog.showModal();
}

// Unless the upload became exactly one new run, say what it did become.
async function open(run) {
  const { imported } = run;
  const isLog = imported?.run === run.id;
  if (!imported || (isLog && imported.added === run.cycles)) return location.assign(runUrl(run));
  byId("upload").close();
  const link = (id, text) => el("a.button.primary", { href: runUrl({ id }) }, text);
  const links = [link(imported.run, "Open the logged decisions"), !isLog && link(run.id, "Open the cluster’s run")];
  await showDialog(
    isLog ? "This log overlaps an earlier import" : "The files hold a cluster and a scheduler’s decisions",
    el("p", !isLog && `The cluster is run ${run.id}. From the log: `, imported.message),
    el("div.row", el("button.button.push", "Close"), links),
  );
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
    await open(run);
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

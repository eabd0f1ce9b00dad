// A run's progress, and the buttons that end it.

import { send } from "../lib/api.js";
import { button } from "../lib/components.js";
import { el } from "../lib/dom.js";
import { confirmed, reporting } from "../lib/feedback.js";
import { number } from "../lib/format.js";
import { hasRole } from "../lib/page.js";
import { isActive } from "./words.js";

export function runProgress(run) {
  if (!isActive(run) || run.remaining === null) return null;
  const max = run.cycles + run.remaining;
  const progress = el("progress", { value: run.cycles, max, "aria-label": `Progress of ${run.name}` });
  return el("span.row.muted", progress, `about ${number(run.remaining)} to go`);
}

export function runButton(run, { onDeleted }) {
  if (!hasRole("operator")) return null;
  const [label, action] = isActive(run) ? ["Cancel", cancel] : ["Delete", remove];
  const attributes = { "aria-label": `${label} ${run.name}`, "data-run": run.id, class: "quiet" };
  return button(
    `${label}…`,
    reporting(() => action(run, onDeleted)),
    attributes,
  );
}

async function cancel(run) {
  const text = "The cycles so far are kept, but the run can’t be resumed.";
  if (await confirmed({ title: `Cancel ${run.name}?`, text, action: "Cancel the run" })) {
    await send("POST", `/api/runs/${run.id}/cancel`);
  }
}

async function remove(run, onDeleted) {
  const text = "Its cycles go with it, and links to them stop working. This can’t be undone.";
  if (await confirmed({ title: `Delete ${run.name}?`, text, action: "Delete the run" })) {
    await send("DELETE", `/api/runs/${run.id}`);
    onDeleted(run);
  }
}

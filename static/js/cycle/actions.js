// The buttons at the top of a cycle's page.

import { exportMenu } from "../history/export-menu.js";
import { get } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { copyButton } from "../lib/feedback.js";
import { cyclePinButton } from "../storage/pins.js";
import { shareButton } from "../sharing/dialog.js";
import { cycleUrl } from "./words.js";

export function cycleActions(result) {
  const { cycle, run } = result;
  return [
    run && cycle.number > run.first_cycle && neighbour(cycle.id - 1, "← Previous", "["),
    run && cycle.number + 1 >= run.first_cycle && cycle.number < run.cycles && neighbour(cycle.id + 1, "Next →", "]"),
    cyclePinButton(result),
    run && copyButton("Copy as Markdown", () => markdown(cycle)),
    run && exportMenu(`/api/cycles/${cycle.id}/export`),
    copyButton("Copy link", () => location.href),
    shareButton(result),
  ];
}

function neighbour(id, label, key) {
  return el("a.button.quiet", { href: cycleUrl(id), "aria-keyshortcuts": key, title: `Key: ${key}` }, label);
}

async function markdown({ id }) {
  const text = await get(`/api/cycles/${id}/markdown`, { explained: true });
  return `${text.trim()}\n\n${location.href}\n`;
}

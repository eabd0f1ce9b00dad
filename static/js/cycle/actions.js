// The buttons at the top of a cycle's page.

import { exportMenu } from "../history/export-menu.js";
import { get } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { copyButton } from "../lib/feedback.js";
import { cyclePinButton } from "../storage/pins.js";
import { shareButton } from "../sharing/dialog.js";
import { answer, cycleUrl, whose } from "./words.js";

export function cycleActions(result) {
  const { cycle, run } = result;
  return [
    run && cycle.number > run.first_cycle && neighbour(cycle.id - 1, "← Previous", "["),
    run && cycle.number + 1 >= run.first_cycle && cycle.number < run.cycles && neighbour(cycle.id + 1, "Next →", "]"),
    cyclePinButton(result),
    run && copyButton("Copy as Markdown", () => markdown(result)),
    run && exportMenu(`/api/cycles/${cycle.id}/export`),
    copyButton("Copy link", () => location.href),
    shareButton(result),
  ];
}

function neighbour(id, label, key) {
  return el("a.button.quiet", { href: cycleUrl(id), "aria-keyshortcuts": key, title: `Key: ${key}` }, label);
}

async function markdown(result) {
  const { cycle } = result;
  const found = await result.explainer?.explanation.catch(() => null);
  const parts = [
    el("p", answer(result)).textContent,
    found?.sentence,
    found?.reasoning,
    found?.fixes.map(({ text }) => `- ${text}`).join("\n"),
    cycle.message,
    ...cycle.missing,
    (await get(`/api/cycles/${cycle.id}/markdown`)).trim(),
    `From ${whose(cycle.source)}: ${location.href}`,
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}

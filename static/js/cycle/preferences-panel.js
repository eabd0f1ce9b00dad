// Soft rules that the chosen node doesn't meet, and the weights that would change the result.

import { bullets, panel } from "../lib/components.js";
import { el } from "../lib/dom.js";
import { findingList } from "./causes-panel.js";

const MOST_FLIPS = 4;

export function preferencesPanel({ preferences }) {
  if (!preferences.length) return null;
  return panel({ id: "preferences", title: "Preferences not met" }, findingList(preferences));
}

export function flipsPanel({ flips, preferences, top }) {
  const said = preferences.flatMap(({ details }) => details);
  if (top.length < 2 || flips.every(({ text }) => said.includes(text))) return null;
  return panel(
    { id: "flips", title: "Weights that would change the result", note: "smallest change first" },
    bullets(flips.slice(0, MOST_FLIPS).map(({ text }) => text)),
    el("p.muted.small", "For this cycle alone. A new weight also moves the pods before and after it."),
  );
}

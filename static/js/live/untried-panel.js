// The pods that the feed will never show.

import { untriedList } from "../history/untried.js";

const REFRESH_INTERVAL = 10_000;

export function liveUntriedPanel() {
  const { element, show } = untriedList();
  let run;
  let shownCounts;
  let nextRefresh = 0;

  function draw() {
    // A shadow doesn't count these pods, so it lists them once. Asking after its cycles would replay them all again.
    const counts = `${run.summary.gated} ${run.summary.other_schedulers}`;
    if (counts === shownCounts) return true;
    if (performance.now() < nextRefresh) return false;
    shownCounts = counts;
    if (run.cycles) nextRefresh = performance.now() + REFRESH_INTERVAL;
    show([run]);
    return true;
  }

  return { element, draw, run: (message) => (run = message.run) };
}

// The latency of a real scheduler, from its /metrics.

import { get } from "../lib/api.js";
import { badge, notice } from "../lib/components.js";
import { byId, el, refill } from "../lib/dom.js";
import { count, dateTime } from "../lib/format.js";
import { pageData } from "../lib/page.js";
import { showLatency } from "./view.js";

const STATUS_INTERVAL = 5000;
const ESTIMATES = "Counts are the scheduler’s own. Durations are estimates, within its histograms’ buckets.";
const CAVEATS = {
  total: "An attempt includes binding.",
  plugin: "It times plugins in 10% of attempts, and at Filter and Score a call is for one node.",
};

const scheduler = pageData("scheduler-data");
const path = `/api/schedulers/${scheduler.id}`;

function showStatus({ error, scraped_at, seconds, earlier_attempts, resets }) {
  refill(
    byId("scheduler-badges"),
    badge("A real scheduler’s metrics", "info"),
    error ? badge("Not being scraped", "bad") : badge(`Scraped every ${seconds} s`, "good"),
  );
  const remarks = [
    earlier_attempts > 0 && `${count(earlier_attempts, "attempt")} from before the first scrape can’t be charted. `,
    resets > 0 && `${count(resets, "restart")} of its counters ${resets === 1 ? "has" : "have"} been allowed for.`,
  ].filter(Boolean);
  refill(
    byId("scheduler-notes"),
    Boolean(error) && notice("bad", error, Boolean(scraped_at) && ` The last scrape was at ${dateTime(scraped_at)}.`),
    remarks.length > 0 && el("p.notes", remarks),
  );
}

function zoomAround(since, until, period) {
  const margin = Math.max((until - since) / 2, 10 * scheduler.seconds);
  period.zoom([since - margin, until + margin]);
}

showStatus(scheduler);
// The view below says so if the server can't be reached.
setInterval(() => document.hidden || get(path).then(showStatus, () => {}), STATUS_INTERVAL);
showLatency({
  path,
  noun: "attempt",
  whose: "the real scheduler’s /metrics",
  endless: true,
  isLive: () => true,
  caveat: (by) => `${ESTIMATES} ${CAVEATS[by] ?? ""}`,
  onSpikes: ({ sentence }) => refill(byId("scheduler-answer"), sentence),
  spikeAction: "Zoom to it",
  openSpike: ({ since, until }, _, period) => zoomAround(since, until, period),
  openPoint: ({ at, resolution }, index, period) => zoomAround(at[index], at[index] + resolution, period),
});

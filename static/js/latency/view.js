// What the latency pages of a run and of a real scheduler share. A `subject` says how they differ:
//   { path, run, noun, whose, endless, isLive(), caveat(by), onSpikes(spikes),
//     spikeAction, openSpike(spike, spikes, period), isOpen(spike), openPoint(axis, index, period) }

import { controlChanges } from "../audit/marks.js";
import { get } from "../lib/api.js";
import { errorState } from "../lib/components.js";
import { byId, el, fill } from "../lib/dom.js";
import { heatPanel, percentilesPanel, seriesPanel } from "./charts-panels.js";
import { Period } from "./period.js";
import { grouping, ranked, selected } from "./series.js";
import { spikesPanel } from "./spikes-panel.js";

const REFRESH_INTERVAL = 2000;
const POINTS = 150;

/** `underSpikes` goes below the list of spikes. Returns a function that loads the view again. */
export function showLatency(subject, underSpikes = null) {
  const period = new Period({ endless: subject.endless, onChange: reload });
  const view = { subject, period, reload };
  const [spikes, ...charts] = [spikesPanel, percentilesPanel, heatPanel, seriesPanel].map((make) => make(view));
  const failure = el("div.panel", { hidden: true });
  let latest = null;
  let isBehind = false;
  let timer;

  async function reload() {
    clearTimeout(timer);
    const isLive = subject.isLive();
    const request = (latest = fetchAll(subject, { ...period.query, points: POINTS }));
    const data = await request.catch((error) => error);
    if (request !== latest) return;
    failure.hidden = !(data instanceof Error);
    isBehind = !failure.hidden || (isLive && !period.zoomed);
    timer = setTimeout(refresh, REFRESH_INTERVAL);
    if (data instanceof Error) return void fill(failure, errorState(data, reload));
    subject.onSpikes(data.spikes);
    period.show(data.latency, isLive);
    for (const part of [spikes, ...charts]) part.show(data);
  }

  // Drawing a chart anew would take away its tooltip, or end a drag.
  function refresh() {
    const isBusy = document.hidden || document.querySelector(".chart:hover, .dragcover");
    if (isBehind && !isBusy) reload();
    else timer = setTimeout(refresh, REFRESH_INTERVAL);
  }

  const elements = charts.map(({ element }) => element);
  fill(byId("view"), failure, period.element, spikes.element, underSpikes, elements);
  reload();
  return reload;
}

async function fetchAll(subject, query) {
  const by = grouping(subject);
  const utc_offset = -new Date().getTimezoneOffset();
  const [spikes, latency] = await Promise.all([
    get(`${subject.path}/latency/spikes`, { ...query, utc_offset }),
    get(`${subject.path}/latency`, { ...query, by }),
  ]);
  const name = selected(ranked(latency.series))?.name;
  const series = by === "total" ? by : `${by}:${name}`;
  const [heat, changes] = await Promise.all([
    name && get(`${subject.path}/latency/heat-map`, { ...query, series }),
    subject.run ? controlChanges(subject.run.id, latency) : [],
  ]);
  return { by, name, spikes, latency, heat, changes };
}

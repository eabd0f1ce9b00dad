// The spikes of the period, those that added the most time first.

import { button, panel, pluginLabel } from "../lib/components.js";
import { el, refill } from "../lib/dom.js";
import { clock, count, dateTime, duration, list, number } from "../lib/format.js";
import { table } from "../lib/table.js";

const FIRST_FEW = 4;

export function spikesPanel({ subject, period, reload }) {
  const body = el("div");
  const element = panel({ id: "spikes", title: "Spikes", note: `from ${subject.whose}`, flush: true }, body);
  let latest;
  let showsAll = false;

  function open({ currentTarget }) {
    subject.openSpike(latest.items[currentTarget.value], latest, period);
  }
  function expand() {
    showsAll = true;
    reload();
  }
  const opener = (spike) => button(subject.spikeAction, open, { value: latest.items.indexOf(spike) });
  const columns = [
    { title: "When", kind: "time", cell: when },
    { title: "What", cell: (spike) => what(spike, subject.noun) },
    { title: "Blamed on", kind: "wrap fill", cell: (spike) => culprit(spike, subject) },
    { title: "Its share", kind: "number", cell: (spike) => `${Math.round(spike.share * 100)}%` },
    { title: "Longest", kind: "number", cell: (spike) => duration(spike.max) },
    { title: "Time lost", kind: "number", cell: (spike) => duration(spike.added) },
    { title: "Open", unseen: true, kind: "number", cell: opener },
  ];

  function show({ spikes }) {
    latest = spikes;
    element.hidden = !spikes.items.length;
    if (element.hidden) return;
    const rows = showsAll ? spikes.items : spikes.items.slice(0, FIRST_FEW);
    const more = spikes.items.length - rows.length;
    const rule = [
      `Here a spike is any ${subject.noun} of ${duration(spikes.threshold)} or more; `,
      `usually p50 is ${duration(spikes.usual.p50)} and p99 ${duration(spikes.usual.p99)}.`,
      subject.run &&
        subject.run.source !== "log" &&
        " If a busy worker is paused, that counts against whichever plugin was running.",
      !more && spikes.omitted > 0 && ` Zoom in for ${number(spikes.omitted)} smaller ones.`,
    ];
    const footer = el("div.panel-note.row", el("span", rule), more > 0 && button(`Show ${more} smaller`, expand));
    refill(body, table({ label: "Spikes", columns, rows, isCurrent: subject.isOpen }), footer);
  }
  element.hidden = true;
  return { element, show };
}

function when({ since, until }) {
  const format = new Date(since * 1000).toDateString() === new Date().toDateString() ? clock : dateTime;
  return [...new Set([format(since), format(until)])].join(" to ");
}

function what(spike, noun) {
  const slow = count(spike.count, `slow ${noun}`);
  return spike.kind === "rise" ? `p99 rose to ${duration(spike.p99)}: ${slow}` : slow;
}

function culprit({ culprit, suspects }, subject) {
  const name = culprit.slice(culprit.indexOf(":") + 1);
  if (culprit.startsWith("plugin:")) return pluginLabel(name);
  if (culprit === "elsewhere") return subject.run ? "No timed step" : "No extension point: perhaps an extender";
  if (culprit === "unknown") return el("span.muted", "The timings don’t show");
  const cause = subject.run ? "no plugin timings" : "the 10% sample can’t tell which plugin";
  return [name, el("span.muted", ` · ${suspects.length ? `the sample points to ${list(suspects)}` : cause}`)];
}

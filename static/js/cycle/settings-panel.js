// What the cycle ran under.

import { badge, bullets, facts, panel } from "../lib/components.js";
import { el } from "../lib/dom.js";
import { nodesPercent } from "../runs/words.js";

export function settingsPanel({ cycle, run, settings }) {
  const pairs = [
    ["Workload", cycle.workload],
    ["Profile", cycle.profile],
    ["Kubernetes release", run?.release],
    ...(cycle.source === "engine" ? controlFacts(cycle, settings) : []),
  ];
  const notes = run?.notes.length > 0 && el("div.notes", bullets(run.notes));
  return panel({ id: "settings", title: "Settings it ran under" }, facts(pairs), notes);
}

function controlFacts(cycle, settings) {
  const override = settings.percentage_overridden && badge("overridden", "warn");
  const logged = settings.debug_scores || settings.debug_filters;
  return [
    ["percentageOfNodesToScore", [nodesPercent(settings.percentage_of_nodes_to_score), " ", override]],
    ["pluginMetricsSamplePercent", `${settings.plugin_metrics_sample_percent}%`],
    ["Slow-cycle threshold", settings.slow_cycle_ms ? `${settings.slow_cycle_ms} ms` : "Off"],
    ["Debug scores", settings.debug_scores ? `Top ${settings.debug_scores}` : "Off"],
    ["Debug filters", settings.debug_filters ? "On" : "Off"],
    ["Debug lines", logged && el("a", { href: `/api/cycles/${cycle.id}/debug` }, "Open as text")],
  ];
}

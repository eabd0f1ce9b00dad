// The controls. A panel is { element, controls(controls), runs(runs) }; either method may be left out.

import { loadingState, panel } from "../lib/components.js";
import { byId, fill } from "../lib/dom.js";
import { follow } from "../lib/stream.js";
import { debugPanel } from "./debug-panel.js";
import { ControlInput, percentInput, saveControls, setting } from "./inputs.js";
import { overridesPanel } from "./overrides-panel.js";
import { ProfilePercents } from "./profile-percents.js";

function samplingPanel() {
  const overall = percentInput({ required: true }, (percent) =>
    saveControls({ plugin_metrics_sample_percent: percent }),
  );
  const byProfile = new ProfilePercents((map) => saveControls({ plugin_metrics_sample_percent_by_profile: map }));
  let profiles = [];
  let percents = {};
  const help = "The share of cycles in which each plugin is timed. Whole cycles are always timed.";
  const heading = { id: "sampling", title: "Plugin timings", note: "pluginMetricsSamplePercent" };
  return {
    element: panel(heading, setting("Cycles to time", help, overall.element, "%"), byProfile.element),
    controls(controls) {
      percents = controls.plugin_metrics_sample_percent_by_profile;
      overall.show(controls.plugin_metrics_sample_percent);
      byProfile.show(profiles, percents);
    },
    runs(runs) {
      profiles = runs.flatMap((run) => run.profiles);
      byProfile.show(profiles, percents);
    },
  };
}

function slowCyclesPanel() {
  const attributes = { type: "number", min: 0, max: 3_600_000, step: "any", required: true };
  const threshold = new ControlInput(attributes, (slow_cycle_ms) => saveControls({ slow_cycle_ms }));
  const help = "A cycle that takes longer keeps its plugin timings, whatever the sampling. 0 is off.";
  const heading = { id: "slow-cycles", title: "Slow cycles", note: "so that every spike can be blamed on a plugin" };
  return {
    element: panel(heading, setting("Slow-cycle threshold", help, threshold.element, "ms")),
    controls: (controls) => threshold.show(controls.slow_cycle_ms),
  };
}

function keptScoresPanel() {
  const share = percentInput({ required: true }, (kept_scores_percent) => saveControls({ kept_scores_percent }));
  const help =
    "The other ordinary cycles store only their best two nodes’ scores, and work the rest out again when opened. " +
    "Refused, preempting, slow and debugged cycles always keep every score.";
  const heading = { id: "kept-scores", title: "Stored scores", note: "to save room on a large, busy cluster" };
  return {
    element: panel(heading, setting("Cycles that keep every score", help, share.element, "%")),
    controls: (controls) => share.show(controls.kept_scores_percent),
  };
}

const panels = [debugPanel(), samplingPanel(), slowCyclesPanel(), keptScoresPanel(), overridesPanel()];

fill(byId("view"), loadingState());
follow(() => "/ws/runs", {
  runs: ({ items }) => panels.forEach((part) => part.runs?.(items)),
  controls({ controls }) {
    panels.forEach((part) => part.controls?.(controls));
    if (!panels[0].element.isConnected)
      fill(
        byId("view"),
        panels.map(({ element }) => element),
      );
  },
});

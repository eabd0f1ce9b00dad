// percentageOfNodesToScore, overridden for a run that is under way or for one of its profiles.

import { send } from "../lib/api.js";
import { notice, panel } from "../lib/components.js";
import { el, fill } from "../lib/dom.js";
import { isActive } from "../runs/words.js";
import { percentInput, setting } from "./inputs.js";
import { ProfilePercents } from "./profile-percents.js";

const WARNING =
  "This changes which node wins, so it applies to one run only, and that run shows a badge. " +
  "Empty leaves the run’s configuration in charge; 0 is kube-scheduler’s adaptive default.";

export function overridesPanel() {
  const list = el("div.stack");
  let editors = new Map();

  function showRuns(runs) {
    const active = runs.filter((run) => isActive(run) && run.source !== "log");
    const changed = active.length !== editors.size || active.some(({ id }) => !editors.has(id));
    editors = new Map(active.map((run) => [run.id, editors.get(run.id) ?? runEditor(run)]));
    if (!active.length) fill(list, el("p.muted", "No run is under way."));
    else if (changed)
      fill(
        list,
        [...editors.values()].map(({ element }) => element),
      );
    for (const run of active) editors.get(run.id).show(run);
  }

  const heading = { id: "overrides", title: "Nodes to score", note: "percentageOfNodesToScore" };
  return { element: panel(heading, notice("warn", WARNING), list), runs: showRuns };
}

function runEditor({ id, name }) {
  const save = (changes) => send("PATCH", `/api/runs/${id}/overrides`, changes);
  const overall = percentInput({ placeholder: "not set" }, (percent) =>
    save({ percentage_of_nodes_to_score: percent }),
  );
  const byProfile = new ProfilePercents((percents) => save({ percentage_of_nodes_to_score_by_profile: percents }));
  function show({ overrides, profiles }) {
    overall.show(overrides.percentage_of_nodes_to_score);
    byProfile.show(profiles, overrides.percentage_of_nodes_to_score_by_profile);
  }
  const help = "The search stops once this share of the nodes fits, but never below 100 nodes.";
  return { element: el("div.stack", setting(`Run “${name}”`, help, overall.element, "%"), byProfile.element), show };
}

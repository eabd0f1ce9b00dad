// A cycle's page. A panel is a function from the cycle's result to an element, or to null if it has nothing to say.

import { loadingState } from "../lib/components.js";
import { byId, el, fill } from "../lib/dom.js";
import { pageData } from "../lib/page.js";
import { eventsPanel, realDecisionPanel } from "../watch/cycle-panels.js";
import { whatIfPanels } from "../whatif/cycle-panels.js";
import { attemptsPanel } from "./attempts-panel.js";
import { explainer } from "./explained.js";
import { heading } from "./heading.js";
import { nodesPanel } from "./nodes-panel.js";
import { candidatesPanel, victimsPanel } from "./preemption-panel.js";
import { settingsPanel } from "./settings-panel.js";
import { addAllScores } from "./thinned.js";
import { timingsPanel } from "./timings-panel.js";
import { rejectedPanels, whyPanels } from "./why.js";
import { reopenWorking } from "./working.js";

// What /api/cycles/ID/nodes returns, and the run, which is null for a reader who may see only this cycle.
const result = { ...pageData("result-data"), run: pageData("run-data") };
result.explainer = explainer(pageData("explanation-base") || (result.run && `/api/cycles/${result.cycle.id}`));

const panels = [
  heading,
  realDecisionPanel,
  victimsPanel,
  candidatesPanel,
  whyPanels,
  nodesPanel,
  rejectedPanels,
  attemptsPanel,
  eventsPanel,
  whatIfPanels,
];
const sideBySide = [timingsPanel, settingsPanel];

if (result.cycle.thinned) {
  fill(byId("view"), heading(result), loadingState("Working out the other nodes’ scores…"));
  await addAllScores(result);
}

const render = (panel) => panel(result);
fill(byId("view"), panels.map(render), el("div.columns.top", sideBySide.map(render)));
reopenWorking(result);

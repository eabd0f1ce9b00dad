// A cycle that stored only its best nodes' scores. A worker runs it again for the rest.

import { loadingState, notice } from "../lib/components.js";
import { el, fill } from "../lib/dom.js";

export const THINNED =
  "To save room, only the best two nodes’ scores were stored for this cycle. " +
  "The others are worked out again from the cluster as it stood.";

/** Makes a panel wait for every node's scores. */
export function withAllScores(panel) {
  return (result) => {
    if (!result.cycle.thinned) return panel(result);
    const place = el("div.stack", loadingState("Working out the other nodes’ scores…"));
    const storedOnly = (why) => [notice("warn", `Only the stored scores are shown. ${why}`), panel(result)];
    const render = ({ scored }) =>
      scored.nodes.length === result.cycle.feasible
        ? panel({ ...result, scored })
        : storedOnly("Running the cycle again did not give the stored result.");
    result.explainer.allNodes().then(
      (all) => fill(place, render(all)),
      (error) => fill(place, storedOnly(error.message)),
    );
    return place;
  };
}

// A cycle that stored only its best nodes' scores. A worker runs it again for the rest.

import { notice } from "../lib/components.js";

const THINNED = "To save room, only the best two nodes’ scores were stored for this cycle.";

/** Puts every node's scores in the result, or else the reason why not. */
export async function addAllScores(result) {
  try {
    const { scored } = await result.explainer.allNodes();
    if (scored.nodes.length < result.cycle.feasible) throw new Error("Running it again gave another result.");
    result.scored = scored;
  } catch (error) {
    result.recomputingFailure = error.message;
  }
}

export function thinnedNotice({ cycle, recomputingFailure }) {
  if (!cycle.thinned) return null;
  if (recomputingFailure) return notice("warn", `${THINNED} The others can’t be shown. ${recomputingFailure}`);
  return notice("info", `${THINNED} The others are worked out again from the cluster as it stood.`);
}

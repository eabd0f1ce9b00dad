// The what-ifs on a cycle's page.

import { podPanel } from "./pod-panel.js";
import { weightsPanel } from "./weights-panel.js";

export function whatIfPanels(result) {
  return result.run && [weightsPanel(result), podPanel(result)];
}

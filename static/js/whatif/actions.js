// The button that cancels or deletes a what-if.

import { send } from "../lib/api.js";
import { button } from "../lib/components.js";
import { confirmed, reporting } from "../lib/feedback.js";
import { hasRole } from "../lib/page.js";
import { isActive } from "../runs/words.js";
import { whatIfUrl } from "./words.js";

export function endButton(whatIf, { onCancelled, onDeleted }) {
  if (!hasRole("operator")) return null;
  const path = `/api${whatIfUrl(whatIf)}`;
  async function cancel() {
    onCancelled(await send("POST", `${path}/cancel`));
  }
  async function remove() {
    const text = "Links to it stop working. The run stays as it is.";
    if (await confirmed({ title: `Delete “${whatIf.name}”?`, text, action: "Delete the what-if" })) {
      await send("DELETE", path);
      onDeleted();
    }
  }
  const [label, action] = isActive(whatIf) ? ["Cancel", cancel] : ["Delete…", remove];
  const attributes = { class: "quiet", "aria-label": `${label} ${whatIf.name}`, "data-what-if": whatIf.id };
  return button(label, reporting(action), attributes);
}

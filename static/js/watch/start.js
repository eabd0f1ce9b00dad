// Starts a shadow of one of the server's own contexts.

import { get, send } from "../lib/api.js";
import { button, emptyState } from "../lib/components.js";
import { el } from "../lib/dom.js";
import { dialog, reporting } from "../lib/feedback.js";
import { table } from "../lib/table.js";
import { runUrl } from "../runs/words.js";

const COLUMNS = [
  { title: "Context", kind: "wrap fill", cell: ({ name }) => name },
  { title: "Action", unseen: true, kind: "number", cell: action },
];

export const askForContext = reporting(async () => {
  const { items } = await get("/api/contexts");
  const none = emptyState("The server has no kubeconfig", "Set SCHEDSCOPE_KUBECONFIG, and start it again.");
  dialog(
    "Watch a cluster",
    el("p.muted", "schedscope scores each pod that the cluster’s scheduler binds or refuses. It only reads."),
    items.length ? table({ label: "The server’s contexts", columns: COLUMNS, rows: items }) : none,
    el("div.row", el("button.button.push", "Close")),
  );
});

function action({ name, run }) {
  if (run) return el("a.button", { href: runUrl({ id: run }) }, "Open its watch");
  const start = async () => location.assign(runUrl(await send("POST", "/api/watches", { context: name })));
  return button("Watch", reporting(start), { "aria-label": `Watch ${name}` });
}

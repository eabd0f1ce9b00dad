// The share links that still work.

import { deleteButton } from "../accounts/dialogs.js";
import { cycleUrl } from "../cycle/words.js";
import { emptyState, panel } from "../lib/components.js";
import { byId, el, fill } from "../lib/dom.js";
import { NONE, dateTime, number } from "../lib/format.js";
import { pagedTable } from "../lib/paged-table.js";

const links = pagedTable({
  path: "/api/shares",
  label: "Share links",
  empty: emptyState("No cycle is shared", "Open a cycle and press “Share…” to show it to someone with no account."),
  columns: [
    { title: "Pod", kind: "wrap name", cell: (link) => el("a", { href: cycleUrl(link.cycle) }, link.pod) },
    { title: "Run", kind: "number", cell: (link) => link.run },
    { title: "Cycle", kind: "number", cell: (link) => number(link.number) },
    { title: "For", kind: "wrap name", cell: (link) => link.note || NONE },
    { title: "Created", kind: "time", cell: (link) => dateTime(link.created_at) },
    { title: "By", cell: (link) => link.created_by },
    { title: "Expires", kind: "time", cell: (link) => dateTime(link.expires_at) },
    { title: "Actions", unseen: true, kind: "number", cell: revokeButton },
  ],
});

function revokeButton({ id, pod }) {
  const text = "It stops working at once, and no longer keeps its cycle from being pruned.";
  const what = `the link to ${pod}`;
  return deleteButton({ verb: "Revoke", what, text, path: `/api/shares/${id}`, onDone: links.reload });
}

const note = "each opens one cycle, read-only, for someone with no account";
fill(byId("view"), panel({ title: "Share links", note, flush: true }, links.element));

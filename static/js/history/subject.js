// What the pages of a pod, a workload and a node share. templates/history/subject.html is their frame.

import { CycleList } from "../cycle/list.js";
import { withQuery } from "../lib/api.js";
import { emptyState, errorState, loadingState, panel } from "../lib/components.js";
import { byId, el, fill } from "../lib/dom.js";
import { copyButton } from "../lib/feedback.js";
import { pageData } from "../lib/page.js";
import { searchExportMenu } from "./export-menu.js";

export const run = pageData("run-data");
export const name = pageData("name-data");

/** `render` is async, and gives the panels. `query` finds the subject's cycles in any run. */
export async function showSubject(query, render) {
  const everywhere = el("a.button.quiet", { href: withQuery("/history", query) }, "Find in every run");
  fill(
    byId("actions"),
    everywhere,
    copyButton("Copy link", () => location.href),
  );
  fill(byId("view"), loadingState());
  fill(byId("view"), await render().catch(errorState));
}

/** The sentence at the top, and what it rests on. */
export function showAnswer(answer, ...basis) {
  fill(byId("answer"), answer);
  fill(byId("basis"), basis);
}

export function showUnknown(kind) {
  showAnswer([el("strong", name), " has no cycle in this run."]);
  const search = el("a", { href: withQuery("/history", { q: name.split("/").at(-1) }) }, "Search every run for it");
  const help = "Pods that were already running when the run began have none, and old cycles may have been pruned.";
  return el("div.panel", emptyState(`Nothing is recorded for this ${kind}`, help, el("p", search)));
}

export function cyclesPanel({ title, columns, query, help }) {
  const list = new CycleList(columns, help);
  const inRun = { ...query, run: run.id };
  list.show(inRun);
  return panel({ title, note: "newest first", actions: searchExportMenu(inRun), flush: true }, list.element);
}

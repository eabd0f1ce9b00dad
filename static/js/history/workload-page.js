// Where a workload's replicas went, by node and by zone.

import { CYCLE_COLUMNS, durationColumn } from "../cycle/columns.js";
import { outcomesOf } from "../cycle/words.js";
import { get, withQuery } from "../lib/api.js";
import { bar, emptyState, errorState, loadingState, panel } from "../lib/components.js";
import { el, fill } from "../lib/dom.js";
import { NONE, count, list, number } from "../lib/format.js";
import { table } from "../lib/table.js";
import { runCyclesUrl } from "../runs/words.js";
import { nodeLink } from "./links.js";
import { cyclesPanel, name, run, showAnswer, showSubject, showUnknown } from "./subject.js";
import { untriedList, untriedPanel, untriedPods } from "./untried.js";

const MOST_NODES = 15;
const NO_ZONE = "Not known";

const [namespace, ...rest] = name.split("/");
const query = { namespace, workload: rest.join("/") };

showSubject(query, async () => {
  const found = await get(`/api/runs/${run.id}/workload`, query);
  if (!found.pods) return showUntried();
  const untried = untriedList();
  untried.show([run], query);
  const extent = found.next ? `Only its latest ${count(found.cycles, "cycle")} are counted. ` : "";
  showAnswer(
    answer(found),
    `In ${namespace}. ${extent}Each pod counts by its last attempt, even if it has left since.`,
  );
  const { date, podPage, outcome, result, feasible, margin, why } = CYCLE_COLUMNS;
  const columns = [date, podPage, outcome, result, feasible, margin, durationColumn(run.source), why];
  return [untried.element, placements(found), cyclesPanel({ title: "Cycles", columns, query })];
});

async function showUntried() {
  const untried = await untriedPods(run, query);
  if (!untried.count) return showUnknown("workload");
  showAnswer(["No pod of ", el("strong", query.workload), " has been tried."], `In ${namespace}.`);
  return untriedPanel(run, untried);
}

function answer({ pods, placed, unplaced }) {
  const nodes = Object.entries(placed).sort(([, a], [, b]) => b - a);
  const total = nodes.reduce((sum, [, replicas]) => sum + replicas, 0);
  const others = Object.entries(unplaced).map(
    ([outcome, replicas]) => `${number(replicas)} ${outcomesOf(run)[outcome].label.toLowerCase()}`,
  );
  const subject = el("strong", query.workload);
  const remainder = others.length ? ` Not placed: ${list(others)}.` : "";
  if (!total) return ["No pod of ", subject, " found a node.", remainder];
  const share = total === pods ? count(pods, "pod") : `${number(total)} of ${count(pods, "pod")}`;
  const verb = run.mode === "review" ? ` ${total === 1 ? "runs" : "run"} on ` : " went to ";
  const [fullest, most] = nodes[0];
  if (nodes.length === 1) return [`${share} of `, subject, verb, nodeLink(run.id, fullest), ".", remainder];
  const spread = most === 1 ? ", one on each." : `, at most ${number(most)} on one.`;
  return [`${share} of `, subject, verb, count(nodes.length, "node"), spread, remainder];
}

// Zones come from the cluster, which a worker must rebuild, so they arrive after the rest.
function placements(found) {
  const [byNode, byZone] = [el("div", nodesTable(found, {})), el("div", loadingState())];
  get(`/api/cycles/${found.latest}/surroundings`).then(
    ({ zones, running }) => {
      const zoneOf = new Map(Object.entries(zones).flatMap(([zone, nodes]) => nodes.map((node) => [node, zone])));
      const cluster = { zoneOf, running: new Map(Object.entries(running)) };
      fill(byNode, nodesTable(found, cluster));
      fill(
        byZone,
        zoneOf.size ? zonesTable(found, cluster) : emptyState("No zones are known", "The nodes have no zone label."),
      );
    },
    (error) => fill(byZone, errorState(error)),
  );
  const panels = [panel({ title: "By node", flush: true }, byNode), panel({ title: "By zone", flush: true }, byZone)];
  return el("div.columns.top", panels);
}

function shareColumn(rows) {
  const most = rows.reduce((highest, { pods }) => Math.max(highest, pods), 1);
  const cell = ({ pods }) => pods > 0 && bar(pods / most, { color: "var(--accent-solid)" });
  return { title: "Share", unseen: true, kind: "fill", cell };
}

function nodesTable({ placed }, { zoneOf }) {
  const all = Object.entries(placed).map(([node, pods]) => ({ node, pods }));
  if (!all.length) return emptyState("No pod was placed");
  const rows = all.sort((a, b) => b.pods - a.pods).slice(0, MOST_NODES);
  const cycles = (node) => withQuery(runCyclesUrl(run), { ...query, node });
  const columns = [
    { title: "Node", kind: "wrap fill", cell: ({ node }) => nodeLink(run.id, node) },
    zoneOf?.size && { title: "Zone", cell: ({ node }) => zoneOf.get(node) ?? NONE },
    { title: "Pods", kind: "number", cell: ({ node, pods }) => el("a", { href: cycles(node) }, number(pods)) },
    shareColumn(rows),
  ];
  const more = all.length - rows.length;
  const note = more > 0 && `And ${count(more, "more node")}, with at most ${count(all[MOST_NODES].pods, "pod")} each.`;
  return [table({ label: "Pods by node", columns, rows }), note && el("p.panel-note", note)];
}

function zonesTable({ placed }, { zoneOf, running }) {
  const zones = new Map();
  function add(node, figure, amount) {
    const zone = zoneOf.get(node) ?? NO_ZONE;
    if (!zones.has(zone)) zones.set(zone, { zone, nodes: 0, pods: 0, running: 0 });
    zones.get(zone)[figure] += amount;
  }
  for (const node of zoneOf.keys()) add(node, "nodes", 1);
  for (const [node, pods] of Object.entries(placed)) add(node, "pods", pods);
  for (const [node, pods] of running) add(node, "running", pods);
  const rows = [...zones.values()].sort((a, b) => a.zone.localeCompare(b.zone));
  const columns = [
    { title: "Zone", cell: ({ zone }) => zone },
    { title: "Nodes", kind: "number", cell: ({ nodes }) => (nodes ? number(nodes) : NONE) },
    { title: "Pods", kind: "number", cell: ({ pods }) => number(pods) },
    shareColumn(rows),
    { title: "Running", kind: "number", cell: (row) => number(row.running) },
  ];
  const note = "Zones and running pods are as of its last attempt. Running pods include those from before this run.";
  return [table({ label: "Pods by zone", columns, rows }), el("p.panel-note", note)];
}

// Variants side by side.

import { bar, bullets, panel } from "../lib/components.js";
import { el } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { table } from "../lib/table.js";
import { movesPanel } from "./moves-panel.js";
import { skewPanel } from "./skew-panel.js";
import { configurationLink, figure } from "./words.js";

export function comparisonView(whatIf) {
  const { result } = whatIf;
  const [baseline, ...others] = result.variants;
  const verdicts = others.map(({ name, verdict }) => [el("strong", name), " ", verdict]);
  const differing = others.filter(({ effects }) => Object.keys(effects).length).length;
  const tally = `${number(differing)} of ${count(others.length, "variant")} clearly ${differing === 1 ? "differs" : "differ"} from `;
  return {
    answer: others.length === 1 ? verdicts[0] : [tally, el("strong", baseline.name), "."],
    lead: others.length > 1 && el("div.verdicts", bullets(verdicts)),
    notes: result.notes,
    panels: [figuresPanel(whatIf), movesPanel(result), skewPanel(result)],
  };
}

export function figuresPanel(whatIf) {
  const { variants, measures, seeds } = whatIf.result;
  const columns = variants.map((variant, index) => ({
    title: el("span.variant-heading", el("strong", variant.name), configurationLink(whatIf, index)),
    kind: "number",
    cell: (measure) => el("span.ranged", figure(variant, measure), rangeBar(variants, variant, measure.key)),
  }));
  const rows = table({
    label: "Figures by variant",
    columns: [{ title: "Figure", cell: ({ label }) => label }, ...columns],
    rows: measures,
  });
  const note = seeds.length > 1 ? `lowest to highest of ${seeds.length} seeds` : "one seed";
  return panel({ id: "figures", title: "Side by side", note, flush: true }, rows, legend(whatIf.result));
}

// On a scale from zero that the row shares, so that a small difference looks small.
function rangeBar(variants, { ranges }, key) {
  const scale = Math.max(...variants.map((each) => each.ranges[key][1]));
  const [low, high] = ranges[key].map((value) => (scale ? value / scale : 0));
  return el("span.track", bar(high - low, { start: low, color: "var(--text-muted)" }));
}

export function legend({ variants, moved_by_chance, cost_unit, priced_by }) {
  const price = priced_by ? `, priced by the timings of ${priced_by}` : "";
  return el(
    "p.panel-note",
    `▲ and ▼ mark a difference from “${variants[0].name}” that is larger than the luck of ties. `,
    "Green is better, red is worse, and blue is for you to judge. ",
    moved_by_chance > 0 && `Another seed alone moves ${count(moved_by_chance, "pod")}. `,
    `Cost is the work that kube-scheduler would do, in ${cost_unit}${price}.`,
  );
}

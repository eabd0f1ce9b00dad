// One score's working, in a dialog. Which one is open is in the address.

import { errorState, facts, loadingState, notice } from "../lib/components.js";
import { el, fill } from "../lib/dom.js";
import { dialog } from "../lib/feedback.js";
import { number } from "../lib/format.js";
import { table } from "../lib/table.js";
import { getParam, setParams } from "../lib/url-state.js";

const NO_WORKING = "A scheduler’s log has the weighted scores, but not the cluster from which they were worked out.";

export function workingButton(result, node, plugin, score, content = number(score)) {
  const label = `${number(score)}: how ${plugin} scored ${node}`;
  return el(
    "button.opens",
    { type: "button", "aria-label": label, onclick: () => openWorking(result, node, plugin) },
    content,
  );
}

export function reopenWorking(result) {
  if (result.explainer && getParam("working") && getParam("of"))
    openWorking(result, getParam("of"), getParam("working"));
}

export async function openWorking(result, node, plugin) {
  const body = el("div.stack.working", loadingState());
  result.explainer.report(node).then(
    (report) => fill(body, steps(result, report, plugin)),
    (error) => fill(body, errorState(error)),
  );
  setParams({ working: plugin, of: node });
  await dialog(`${plugin} on ${node}`, body, el("button.button.push", "Close"));
  setParams({ working: null, of: null });
}

function steps({ cycle }, report, plugin) {
  const working = report.workings.find((each) => each.plugin === plugin);
  if (!working) return el("p", cycle.source === "log" ? NO_WORKING : `${plugin} gave this node no score.`);
  const { summary, terms, formula, raw, scaling, normalized, weight, score, recorded } = working;
  const step = (value, how) => [el("strong", number(value)), how && el("span.muted", ` · ${how}`)];
  const columns = [
    { title: "Input", kind: "wrap", cell: (term) => term.text },
    { title: "Value", kind: "number", cell: (term) => number(term.value) },
  ];
  return [
    el("p", `${report.node}: ${summary}.`),
    terms.length > 0 && table({ label: "Inputs", columns, rows: terms }),
    facts([
      ["Raw score", step(raw, formula)],
      ["Normalised", step(normalized, scaling)],
      ["Weighted", step(score, `${number(normalized)} × weight ${number(weight)}`)],
    ]),
    recorded !== null &&
      recorded !== score &&
      notice("warn", `The stored score is ${number(recorded)}, and it stands.`),
  ];
}

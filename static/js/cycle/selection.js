// The node that the reader is looking at, which is in the address.

import { byId, el } from "../lib/dom.js";
import { setParams } from "../lib/url-state.js";

const selections = new EventTarget();

export function selectNode(node) {
  setParams({ node });
  selections.dispatchEvent(new Event("change"));
  byId("compare")?.scrollIntoView({ block: "nearest" });
}

export function onSelection(listener) {
  selections.addEventListener("change", listener);
}

export function nodeButton(node, content = node) {
  return el("button.as-link", { type: "button", title: `Look at ${node}`, onclick: () => selectNode(node) }, content);
}

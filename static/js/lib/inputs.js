// Inputs whose value is a parameter of the page's address. Each calls `onChange` once the address is updated.

import { el } from "./dom.js";
import { getParam, setParams } from "./url-state.js";

/** The chosen key of `options`, a list of [key, label]. The first is the default. */
export function chosen(param, options) {
  const value = getParam(param);
  return options.some(([key]) => key === value) ? value : options[0][0];
}

function choose(param, options, key) {
  setParams({ [param]: key === options[0][0] ? null : key });
}

/** A row of buttons of which one is pressed. */
export function segments({ param, label, options, onChange }) {
  const buttons = options.map(([key, text]) => el("button", { type: "button", value: key, onclick: pick }, text));
  function mark() {
    for (const button of buttons) button.ariaPressed = button.value === chosen(param, options);
  }
  function pick(event) {
    choose(param, options, event.currentTarget.value);
    mark();
    onChange();
  }
  mark();
  return el("div.segments", { role: "group", "aria-label": label }, buttons);
}

export function dropdown({ param, label, options, onChange }) {
  const select = el(
    "select",
    { "aria-label": label },
    options.map(([value, text]) => el("option", { value }, text)),
  );
  select.value = chosen(param, options);
  select.addEventListener("change", () => {
    choose(param, options, select.value);
    onChange();
  });
  return select;
}

/** The "/" key focuses a page's first search box. */
export function searchBox({ param, label, onChange, delay = 120 }) {
  const input = el("input", { type: "search", placeholder: label, "aria-label": label, "aria-keyshortcuts": "/" });
  input.value = getParam(param);
  let timer;
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      setParams({ [param]: input.value.trim() });
      onChange();
    }, delay);
  });
  return input;
}

/** The keys that a `checkMenu` has unticked. */
export function unticked(param) {
  return getParam(param).split(",").filter(Boolean);
}

/** A menu of checkboxes, all ticked by default. */
export function checkMenu({ param, label, options, onChange }) {
  const boxes = options.map(([value, text]) => {
    const checked = !unticked(param).includes(value);
    return el("label.check", el("input", { type: "checkbox", value, checked }), text);
  });
  const menu = el("details.menu", el("summary.button", label), el("div", boxes));
  menu.addEventListener("change", () => {
    const keys = [...menu.querySelectorAll("input:not(:checked)")].map((input) => input.value);
    setParams({ [param]: keys.join(",") });
    onChange();
  });
  return menu;
}

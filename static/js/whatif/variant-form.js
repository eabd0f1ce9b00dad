// One variant in the form: a name, and any number of changes.

import { button } from "../lib/components.js";
import { el } from "../lib/dom.js";
import { CHANGES } from "./changes.js";

export class VariantForm {
  #outline;
  #changes = new Set();
  #rows = el("div.stack");
  #name = el("input.grow", { "aria-label": "Name", placeholder: "Name (optional)", maxlength: 200 });
  #adder;

  /** `variant` is as the API takes it. */
  constructor(outline, variant, { onRemove }) {
    this.#outline = outline;
    this.#name.value = variant.name ?? "";
    const options = Object.entries(CHANGES).map(([value, { label }]) => el("option", { value }, label));
    this.#adder = el("select", { "aria-label": "Add a change" }, el("option", { value: "" }, "Add a change…"), options);
    this.#adder.addEventListener("change", () => {
      this.#add(this.#adder.value).querySelector("input, textarea")?.focus();
      this.#adder.value = "";
    });
    const head = el("div.row", this.#name, this.#adder, button("Remove variant", onRemove, { class: "quiet push" }));
    this.element = el("fieldset.variant.stack", { "aria-label": "Variant" }, head, this.#rows);
    for (const key of Object.keys(CHANGES).filter((key) => key in variant)) this.#add(key, variant[key]);
    for (const edit of variant.edits ?? []) this.#add(edit.edit, edit);
    this.#settle();
  }

  read() {
    const variant = { name: this.#name.value.trim(), edits: [] };
    for (const { write } of this.#changes) write(variant);
    return variant;
  }

  #add(key, value) {
    const { label, make } = CHANGES[key];
    const change = { key, ...make(this.#outline, value) };
    const remove = () => {
      row.remove();
      this.#changes.delete(change);
      this.#settle();
    };
    const cross = button("×", remove, { class: "quiet", "aria-label": `Remove ${label}` });
    const row = this.#rows.appendChild(el("div.change", el("span", label), el("div.row", change.inputs), cross));
    this.#changes.add(change);
    this.#settle();
    return row;
  }

  /** A variant needs a change, and only those to the cluster can be made more than once. */
  #settle() {
    const used = [...this.#changes].map(({ key }) => key).filter((key) => !CHANGES[key].isEdit);
    for (const option of this.#adder.options) option.disabled = used.includes(option.value);
    this.#adder.setCustomValidity(this.#changes.size ? "" : "Choose what this variant changes.");
  }
}

// A sortable table that stays smooth at thousands of rows, on Tabulator. Its sort order is in the address.

import { el } from "./dom.js";
import { getParam, setParams } from "./url-state.js";

const ROW_HEIGHT = 28; // --row-height
const byText = new Intl.Collator("en", { numeric: true }).compare;

let library;

async function loadTabulator() {
  const modules = await import("../../tabulator/js/tabulator_esm.min.js");
  const { Tabulator, FormatModule, FrozenColumnsModule, ResizeTableModule, SortModule } = modules;
  Tabulator.registerModule([FormatModule, FrozenColumnsModule, ResizeTableModule, SortModule]);
  return Tabulator;
}

/**
 * A column is { key, title, cell, kind } as in table.js, and any of Tabulator's own column options.
 * `row[key]` is what it sorts by; numbers sort from the highest first unless `headerSortStartingDir` says otherwise.
 * `sort` is the default order: a key, after "-" if descending. Resolves to the Tabulator once `host` shows it.
 */
export async function grid(host, { label, columns, rows, sort, param = "sort", isCurrent, visibleRows = 15 }) {
  const Tabulator = await (library ??= loadTabulator());
  const sorters = [getParam(param), sort].map(parseSort);
  const tabulator = new Tabulator(host, {
    data: rows,
    columns: columns.map(toDefinition),
    initialSort: [sorters.find(({ column }) => columns.some(({ key }) => key === column))],
    columnHeaderSortMulti: false,
    nestedFieldSeparator: false,
    layout: "fitColumns",
    rowHeight: ROW_HEIGHT,
    height: rows.length > visibleRows && (visibleRows + 2) * ROW_HEIGHT,
    renderVerticalBuffer: 5 * ROW_HEIGHT,
    rowFormatter: (row) => row.getElement().classList.toggle("chosen", Boolean(isCurrent?.(row.getData()))),
  });
  await new Promise((resolve) => tabulator.on("tableBuilt", resolve));
  tabulator.on("dataSorting", ([{ field, dir }]) => {
    const order = dir === "desc" ? `-${field}` : field;
    setParams({ [param]: order === sort ? null : order });
  });
  repairRoles(host, label);
  return tabulator;
}

function parseSort(order) {
  return { column: order.replace(/^-/, ""), dir: order.startsWith("-") ? "desc" : "asc" };
}

// Tabulator reads a string as HTML, so titles and cells are always handed over as elements.
function toDefinition({ key, title, cell = (row) => row[key], kind = "", ...options }) {
  const numeric = kind.includes("number");
  return {
    field: key,
    cssClass: kind,
    titleFormatter: () => el("button.grid-heading", { type: "button" }, title),
    formatter: (component) => asElement(cell(component.getData())),
    sorter: numeric ? (a, b) => a - b : byText,
    headerSortStartingDir: numeric ? "desc" : "asc",
    ...options,
  };
}

function asElement(content) {
  return content instanceof Element ? content : el("span", { title: content }, content);
}

// Tabulator nests row groups and leaves its scrolling element without a role, which screen readers can't follow.
function repairRoles(host, label) {
  host.role = "table";
  host.ariaLabel = label;
  host.querySelector(".tabulator-header-contents").role = "presentation";
  host.querySelector(".tabulator-tableholder").role = "rowgroup";
  host.querySelector(".tabulator-table").role = "presentation";
}

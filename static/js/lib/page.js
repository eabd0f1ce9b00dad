// What the server put in the page.

import { byId } from "./dom.js";

const ROLES = ["viewer", "operator", "admin"];

/** The value of a template's `json_script`. */
export function pageData(id) {
  return JSON.parse(byId(id).textContent);
}

/** Only decides what to offer; the server decides what is allowed. */
export function hasRole(role) {
  return ROLES.indexOf(byId("main").dataset.role) >= ROLES.indexOf(role);
}

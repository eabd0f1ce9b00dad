// One colour for each plugin, the same on every page and in both themes.

const PLUGIN_COLORS = new Map([
  ["NodeResourcesFit", "#3d7ff0"],
  ["NodeResourcesBalancedAllocation", "#17b0b8"],
  ["ImageLocality", "#f08c2e"],
  ["InterPodAffinity", "#e0609f"],
  ["NodeAffinity", "#9468e8"],
  ["PodTopologySpread", "#45ad55"],
  ["TaintToleration", "#d1ae1b"],
  ["DefaultPreemption", "#e5534b"],
  ["NodePorts", "#b07d56"],
  ["NodeName", "#8795ab"],
  ["NodeUnschedulable", "#a3869c"],
  ["VolumeBinding", "#94b531"],
  ["VolumeRestrictions", "#5e9c8a"],
  ["VolumeZone", "#6cb8e6"],
  ["NodeVolumeLimits", "#7a7fc9"],
  ["DynamicResources", "#9a9a6e"],
  ["LoadAwareScheduling", "#d9694a"],
  ["NodeNUMAResource", "#c45fd6"],
  ["Reservation", "#4f93ad"],
]);

export const KNOWN_PLUGINS = [...PLUGIN_COLORS.keys()].sort();

/** Any other plugin gets a hue from its name alone. */
export function pluginColor(name) {
  if (PLUGIN_COLORS.has(name)) return PLUGIN_COLORS.get(name);
  let hue = 0;
  for (const character of name) hue = (hue * 31 + character.codePointAt(0)) % 359;
  return `hsl(${hue}, 55%, 54%)`;
}

/** A colour token's value in the current theme, for code that can't use `var()`. */
export function tokenColor(token) {
  const probe = document.body.appendChild(document.createElement("span"));
  probe.style.color = `var(--${token})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

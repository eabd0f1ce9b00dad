"""Checking a page with axe-core."""

from tests.support.programs import TOOLS, MissingProgramError

_AXE = TOOLS / "node_modules" / "axe-core" / "axe.min.js"
_RUN = """async (options) => {
  await new Promise(requestAnimationFrame); // by when the page has taken on its theme
  return (await axe.run({ resultTypes: ["violations"], ...options })).violations;
}"""
# Only colours differ between the themes, so the second needs few rules.
_OPTIONS_BY_THEME = {"light": {}, "dark": {"runOnly": ["color-contrast", "link-in-text-block"]}}


def serious_findings(page):
    """A line for each element with a serious or critical finding, in either theme."""
    if not _AXE.exists():
        raise MissingProgramError("axe-core is not installed: run `make tools`, which needs micromamba and npm")
    page.evaluate(_AXE.read_text())
    findings = []
    for theme, options in _OPTIONS_BY_THEME.items():
        page.emulate_media(color_scheme=theme)
        findings += [
            f"{rule['id']}, in the {theme} theme: {element['html']} {element['failureSummary']}"
            for rule in page.evaluate(_RUN, options)
            for element in rule["nodes"]
            if element["impact"] in ("serious", "critical")
        ]
    return findings

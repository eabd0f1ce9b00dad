"""Soft rules that the chosen node doesn't meet: outvoted, or never in the running."""

from collections.abc import Iterator

from scoring.explain.explainer import Wish
from scoring.explain.margins import Margins
from scoring.explain.results import Preference
from scoring.explain.scene import Scene

_FLIPS_SHOWN = 2


def unmet_preferences(scene: Scene, margins: Margins) -> Iterator[Preference]:
    chosen = scene.attempt.nodes.index.get(margins.cycle.node or "")
    if chosen is None:
        return
    for plugin in scene.attempt.profile.plugins["Score"]:
        for wish in scene.explainer(plugin.name).wishes():
            if not wish.met[chosen]:
                yield _unmet(scene, margins, plugin.name, wish)


def _unmet(scene: Scene, margins: Margins, plugin: str, wish: Wish) -> Preference:
    subject, meeting = f"The preference for {wish.text}", wish.met[margins.nodes.feasible]
    if meeting.any() and margins.is_scored:
        best = int(margins.ranking[meeting[margins.ranking]][0])
        flips = [flip.text for flip in margins.flips(meeting)][:_FLIPS_SHOWN]
        text = f"{subject} was outvoted. {margins.versus(best)}"
        details = [*(flips or ["No change to one plugin's weight would meet it."]), *filter(None, [wish.note])]
        return Preference(plugin, text, details, margins.names[best])
    if not wish.met.any():
        return Preference(plugin, f"{subject} had no effect: no node meets it.", [wish.note] * bool(wish.note), None)
    named = scene.explainer(plugin).named
    if (unseen := wish.met & scene.passing).any():
        text = f"{subject} had no say: {named(unseen)} would meet it, but the scheduler never looked that far."
        return Preference(plugin, text, [], None)
    text = f"{subject} had no say: every node that meets it ({named(wish.met)}) was rejected."
    return Preference(plugin, text, [scene.obstacles(int(scene.nearest_first(wish.met)[0]))], None)

"""Selectors as the API writes them. `scoring.cluster.selectors` matches them."""

from typing import Literal

from scoring.objects.meta import FrozenPart, Labels, Part


class LabelRequirement(Part):
    key: str
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    values: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        _check_values(self.operator, self.values)


class LabelSelector(Part):
    match_labels: Labels = {}
    match_expressions: tuple[LabelRequirement, ...] = ()


class NodeRequirement(FrozenPart, frozen=True):
    key: str
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]
    values: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        _check_values(self.operator, self.values)


class NodeSelectorTerm(FrozenPart, frozen=True, cache_hash=True):
    match_expressions: tuple[NodeRequirement, ...] = ()
    match_fields: tuple[NodeRequirement, ...] = ()


class NodeSelector(FrozenPart, frozen=True, cache_hash=True):
    node_selector_terms: tuple[NodeSelectorTerm, ...] = ()


def _check_values(operator: str, values: tuple[str, ...]) -> None:
    if operator in ("In", "NotIn") and not values:
        raise ValueError(f"values: operator {operator} needs at least one")
    if operator in ("Exists", "DoesNotExist") and values:
        raise ValueError(f"values: operator {operator} takes none")
    if operator in ("Gt", "Lt") and len(values) != 1:
        raise ValueError(f"values: operator {operator} takes exactly one")

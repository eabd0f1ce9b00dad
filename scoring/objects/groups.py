"""Objects that gather pods: namespaces, Services, controllers and disruption budgets."""

from msgspec import field

from scoring.objects.meta import Labels, Object, Part, Timestamp
from scoring.objects.selectors import LabelSelector


class Namespace(Object):
    plural = "namespaces"


class SelectsByLabels(Part):
    selector: Labels = {}


class Selects(Part):
    selector: LabelSelector | None = None


class Service(Object):
    namespaced = True
    plural = "services"

    spec: SelectsByLabels = field(default_factory=SelectsByLabels)


class ReplicationController(Object):
    namespaced = True
    plural = "replicationcontrollers"

    spec: SelectsByLabels = field(default_factory=SelectsByLabels)


class ReplicaSet(Object):
    namespaced = True
    api_version = "apps/v1"
    plural = "replicasets"

    spec: Selects = field(default_factory=Selects)


class StatefulSet(Object):
    namespaced = True
    api_version = "apps/v1"
    plural = "statefulsets"

    spec: Selects = field(default_factory=Selects)


class BudgetStatus(Part):
    disruptions_allowed: int = 0
    disrupted_pods: dict[str, Timestamp] = {}


class PodDisruptionBudget(Object):
    namespaced = True
    api_version = "policy/v1"
    plural = "poddisruptionbudgets"

    spec: Selects = field(default_factory=Selects)
    status: BudgetStatus = field(default_factory=BudgetStatus)

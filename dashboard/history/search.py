"""Finds cycles by their indexed columns."""

from typing import Annotated, Literal

from django.db import connection
from django.db.models import F, Q, QuerySet
from django.http import Http404
from ninja import Field

from dashboard.history import ids
from dashboard.history.models import CycleRow
from dashboard.paging import Natural, Paging
from dashboard.runs.models import Run
from scoring.errors import InputError
from scoring.record.cycle import Outcome

Number = Annotated[int, Field(ge=0, lt=ids.PER_RUN)]

_LOOKUPS = {
    **{name: name for name in ("pod", "namespace", "workload", "node", "profile", "outcome", "decided_by")},
    "min_duration": "duration__gte",
    "since": "at__gte",
    "until": "at__lte",
}
_ORDERS = {"newest": ["-pk"], "oldest": ["pk"], "slowest": ["-duration", "-pk"]}


class Search(Paging):
    run: int | None = Field(None, ge=0, lt=2**63 // ids.PER_RUN)
    from_number: Number | None = Field(None, description="Needs `run`.")
    to_number: Number | None = Field(None, description="Needs `run`.")
    pod: str = Field("", description="namespace/name")
    namespace: str = ""
    workload: str = ""
    node: str = Field("", description="The node that was chosen.")
    profile: str = ""
    outcome: Outcome | Literal[""] = ""
    rejected_by: str = Field("", description="A plugin that rejected nodes for a pod that fitted nowhere.")
    decided_by: str = Field("", description="The plugin that gave the best node most of its lead.")
    min_duration: Natural | None = None
    since: float | None = None
    until: float | None = None
    sort: Literal["newest", "oldest", "slowest"] = "newest"

    def page(self) -> tuple[list[int], str | None]:
        rows = self.matches().filter(self._after_cursor()).order_by(*_ORDERS[self.sort])
        return self.cut(list(rows.values_list("pk", flat=True)[: self.limit + 1]))

    def matches(self) -> QuerySet[CycleRow]:
        given = {lookup: getattr(self, name) for name, lookup in _LOOKUPS.items()}
        rows = CycleRow.objects.filter(**{lookup: value for lookup, value in given.items() if value not in ("", None)})
        if self.rejected_by:
            # Saying that it isn't empty lets the database use the partial index.
            rows = rows.exclude(rejected_by="").filter(rejected_by__contains=f",{self.rejected_by},")
        for run_id in Run.objects.filter(status=Run.Status.DELETING).values_list("pk", flat=True):
            rows = rows.exclude(ids.in_run(run_id))
        return self._within_run(rows)

    def _within_run(self, rows: QuerySet[CycleRow]) -> QuerySet[CycleRow]:
        whole_run = self.from_number is None and self.to_number is None
        if self.run is None:
            if not whole_run:
                raise InputError("Cycles are numbered within a run, so from_number and to_number need run.")
            return rows
        if whole_run and self.sort == "slowest" and connection.vendor == "sqlite":
            # Offered a range of ids, SQLite reads and sorts all of it instead of walking the index of durations.
            return rows.alias(run=F("pk") / ids.PER_RUN).filter(run=self.run)
        last = ids.PER_RUN if self.to_number is None else self.to_number
        return rows.filter(ids.in_run(self.run, self.from_number or 0, last))

    def _after_cursor(self) -> Q:
        if self.cursor is None:
            return Q()
        if self.sort != "slowest":
            return Q(pk__lt=self.cursor) if self.sort == "newest" else Q(pk__gt=self.cursor)
        if (last := CycleRow.objects.filter(pk=self.cursor).first()) is None:
            raise Http404("The cycle that this page follows has been deleted. Start again without a cursor.")
        return Q(duration__lte=last.duration) & (Q(duration__lt=last.duration) | Q(pk__lt=last.pk))

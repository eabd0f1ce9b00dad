"""Runs a search. One request looks at only so many cycles, so a page may be short and still have a next."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import Q
from django.http import Http404

from dashboard.history import spans
from dashboard.history.conditions import Conditions
from dashboard.history.models import CycleRow
from dashboard.history.search import Search

MOST_SPANS = 600  # to read for one page
MOST_BY_DURATION = 15_000  # cycles to look up from the index of durations, for one page

_ORDERS = {"newest": ["-serial"], "oldest": ["serial"], "slowest": ["-length", "-serial"]}
_TABLE = CycleRow._meta.db_table
# The cycles of some spans, in a form that leaves the planner no choice: left to itself, it often reads the whole table.
# Postgres is not told how many spans there are either, or it would stop to compile the query.
_IN_SPANS = {
    "postgresql": (
        f"SELECT cycle.* FROM unnest((SELECT %s::bigint[])) AS start, LATERAL "
        f"(SELECT * FROM {_TABLE} WHERE id BETWEEN start AND start + {spans.LENGTH - 1} OFFSET 0) AS cycle"
    ),
    "sqlite": (
        f"SELECT cycle.* FROM json_each(%s) AS start CROSS JOIN {_TABLE} AS cycle "
        f"ON cycle.id BETWEEN start.value AND start.value + {spans.LENGTH - 1}"
    ),
}

_Query = tuple[str, Sequence[Any]]  # SQL and its parameters


class Page(NamedTuple):
    rows: list[tuple[Any, ...]]  # the id, then the columns that were asked for
    cursor: int | None  # None if there is nothing further

    @property
    def ids(self) -> list[int]:
        return [row[0] for row in self.rows]

    @property
    def next(self) -> str | None:
        return None if self.cursor is None else str(self.cursor)


def find(search: Search, limit: int, columns: Sequence[str] = ()) -> Page:
    finder = _Finder(search, limit + 1, columns)
    if "/" in search.pod:
        rows, reached = finder.by_pod(), None
    else:
        rows, reached = finder.by_duration() if search.sort == "slowest" else finder.by_number()
    return Page(rows[:limit], rows[limit - 1][0]) if len(rows) > limit else Page(rows, reached)


def find_some(search: Search, limit: int, columns: Sequence[str] = ()) -> Page:
    """The first page that isn't empty, so that a report on nothing means that nothing matches."""
    page = find(search, limit, columns)
    while page.cursor is not None and not page.rows:
        page = find(search.model_copy(update={"cursor": page.cursor}), limit, columns)
    return page


def find_all(search: Search, limit: int, columns: Sequence[str] = ()) -> Page:
    """However far it has to look."""
    page = find(search, limit, columns)
    while page.cursor is not None and len(page.rows) < limit:
        further = find(search.model_copy(update={"cursor": page.cursor}), limit - len(page.rows), columns)
        page = Page(page.rows + further.rows, further.cursor)
    return page


class _Finder:
    def __init__(self, search: Search, wanted: int, columns: Sequence[str]) -> None:
        conditions = Conditions(search)
        self._search, self._wanted, self._columns = search, wanted, ["pk", *columns]
        self._rows, self._spans = conditions.rows, conditions.spans
        self._by_duration = CycleRow.objects.order_by("-duration", "-pk")
        if search.cursor is not None:
            self._go_past(search.cursor)

    def _go_past(self, cursor: int) -> None:
        if self._search.sort == "newest":
            self._rows, self._spans = self._rows.filter(Q(serial__lt=cursor)), self._spans.filter(pk__lt=cursor)
        elif self._search.sort == "oldest":
            self._rows = self._rows.filter(Q(serial__gt=cursor))
            self._spans = self._spans.filter(pk__gt=cursor + 1 - spans.LENGTH)
        elif last := CycleRow.objects.filter(pk=cursor).first():
            self._rows = self._rows.filter(Q(length__lt=last.duration) | Q(length=last.duration, serial__lt=cursor))
            is_past = Q(duration__lt=last.duration) | Q(pk__lt=cursor)
            self._by_duration = self._by_duration.filter(is_past, duration__lte=last.duration)
        else:
            raise Http404("The cycle that this page follows has been deleted. Start again without a cursor.")

    def by_pod(self) -> list[tuple[Any, ...]]:
        return self._read((f"SELECT * FROM {_TABLE} WHERE pod = %s", [self._search.pod]))

    def by_number(self) -> Page:
        is_newest = self._search.sort == "newest"
        starts = self._candidates("-pk" if is_newest else "pk")
        found: list[tuple[Any, ...]] = []
        for some in _growing_slices(starts[:MOST_SPANS], self._wanted // spans.LENGTH + 2):
            found += self._read(_in_spans(some), skipping=len(found))
            if len(found) == self._wanted:
                break
        if len(starts) <= MOST_SPANS:
            return Page(found, None)
        last_read = starts[MOST_SPANS - 1]
        return Page(found, last_read if is_newest else last_read + spans.LENGTH - 1)

    def by_duration(self) -> Page:
        """Matches in few spans are read and sorted. Those in many are met soon enough, from the slowest down."""
        starts = self._candidates("pk")
        if len(starts) <= MOST_SPANS:
            return Page(self._read(_in_spans(starts)) if starts else [], None)
        slowest = self._by_duration.filter(duration__gte=self._search.min_duration or 0)
        if self._search.max_duration is not None:
            slowest = slowest.filter(duration__lte=self._search.max_duration)
        for count in (min(2 * self._wanted, MOST_BY_DURATION), MOST_BY_DURATION // 5, MOST_BY_DURATION):
            found = self._read(slowest[:count].query.sql_with_params())
            if len(found) == self._wanted:
                return Page(found, None)
        last_read = slowest.values_list("pk", flat=True)[MOST_BY_DURATION - 1 : MOST_BY_DURATION]
        return Page(found, next(iter(last_read), None))

    def _candidates(self, order: str) -> list[int]:
        return list(self._spans.order_by(order).values_list("pk", flat=True)[: MOST_SPANS + 1])

    def _read(self, among: _Query, skipping: int = 0) -> list[tuple[Any, ...]]:
        """The first matches among the cycles that a query gives. The ORM can't select from one by itself."""
        ordered = self._rows.order_by(*_ORDERS[self._search.sort])
        sql, parameters = ordered.values_list(*self._columns)[: self._wanted - skipping].query.sql_with_params()
        sql = sql.replace(f'FROM "{_TABLE}"', f'FROM ({among[0]}) AS "{_TABLE}"', 1)
        with connection.cursor() as cursor:
            cursor.execute(sql, [*among[1], *parameters])
            return list(cursor.fetchall())


def _in_spans(starts: Sequence[int]) -> _Query:
    return _IN_SPANS[connection.vendor], [list(starts) if connection.vendor == "postgresql" else json.dumps(starts)]


def _growing_slices(items: Sequence[int], size: int) -> Iterator[Sequence[int]]:
    start = 0
    while start < len(items):
        yield items[start : start + size]
        start, size = start + size, size * 3

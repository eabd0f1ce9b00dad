from django.core.cache import cache
from django.http import HttpRequest
from ninja import Query, Router

from dashboard.latency import charts
from dashboard.runs.models import Run, find_run

router = Router()


@router.get("/runs/{int:run_id}/latency", response=charts.Chart)
def get_latency(request: HttpRequest, run_id: int, view: Query[charts.View]) -> charts.Chart | None:
    """Percentiles are within 4.5%, and maxima are exact. A plugin's percentiles rest on sampled cycles only."""
    run = find_run(run_id)
    if run.status != Run.Status.RUNNING:
        return charts.chart(run, view)
    # Everyone who watches a run asks for the same chart again and again.
    key = f"latency:{run_id}:{view.model_dump_json()}"
    return cache.get_or_set(key, lambda: charts.chart(run, view), timeout=1)

import logging
from datetime import timedelta
from http import HTTPStatus

import msgspec
from django.http import Http404
from django.utils import timezone

from dashboard.explanations import aftermath, clusters
from dashboard.explanations.models import Answer
from dashboard.history import ids, reading
from dashboard.runs.models import find_run
from dashboard.workers.celery import app
from scoring.explain import Explanation, NodeReport, explain, explain_node

logger = logging.getLogger(__name__)

_KEPT_FOR = timedelta(minutes=2)


@app.task
def answer(question: str, cycle_id: int, node: str | None, only_node: bool) -> None:
    reply = Answer(id=question, status=HTTPStatus.OK)
    try:
        reply.body = msgspec.json.encode(_explained(cycle_id, node, only_node))
        reply.run_id = ids.run_of(cycle_id)
    except Http404 as error:
        reply.status, reply.body = HTTPStatus.NOT_FOUND, str(error).encode()
    except Exception as error:
        logger.exception("Cycle %d could not be explained.", cycle_id)
        failure = f"schedscope failed with {error!r}. The worker's log has the details."
        reply.status, reply.body = HTTPStatus.INTERNAL_SERVER_ERROR, failure.encode()
    reply.save(force_insert=True)
    Answer.objects.filter(created_at__lt=timezone.now() - _KEPT_FOR).delete()


def _explained(cycle_id: int, node: str | None, only_node: bool) -> Explanation | NodeReport:
    record, run = reading.load_record(cycle_id), find_run(ids.run_of(cycle_id))
    number = record.cycle.number
    with clusters.scheduler_before(run, number) as scheduler:
        if only_node:
            return explain_node(record, scheduler, node or "")
        if record.cycle.node:
            return explain(record, scheduler, node=node)
        later = aftermath.later_success(run, record)
        events = aftermath.later_events(run, number - 1, later.number if later else None)
        found = explain(record, scheduler, node=node, later_events=events)
    found.later = later
    return found

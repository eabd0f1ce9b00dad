"""The Celery application. Results and progress go to our own tables, so there is no result backend."""

import os

from celery import Celery
from django.conf import settings

from dashboard.workers.queues import Queue

os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would load the whole web side into every worker

app = Celery("schedscope", include=["dashboard.runs.tasks"])
app.conf.update(
    task_default_queue=Queue.SHORT.value,
    task_ignore_result=True,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
)
if settings.EMBEDDED:
    _folder = str(settings.DATA_FOLDER / "broker")
    app.conf.broker_url = "filesystem://localhost"
    app.conf.broker_transport_options = {
        "data_folder_in": _folder,
        "data_folder_out": _folder,
        "control_folder": _folder,
        "polling_interval": 0.05,
    }
else:
    app.conf.broker_url = settings.REDIS_URL
    app.conf.broker_transport_options = {"global_keyprefix": "schedscope:", "socket_connect_timeout": 2}

"""The HTTP API, assembled from each subject's router. Every error is `{"detail": "a sentence"}`."""

import errno
import logging
from importlib.metadata import version
from typing import Any

import msgspec
from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFilesSent
from django.db import DataError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import ValidationError
from ninja.renderers import BaseRenderer

from dashboard.accounts.api import Needs
from dashboard.runtime import disk
from scoring.errors import InputError
from scoring.packing import DamagedDataError

logger = logging.getLogger(__name__)


class _Renderer(BaseRenderer):
    media_type = "application/json"

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        return msgspec.json.encode(data)


api = NinjaAPI(
    title="schedscope",
    version=version("schedscope"),
    description="Durations are nanoseconds, and times are seconds since the epoch.",
    auth=Needs(),
    renderer=_Renderer(),
    docs_url=None,  # the page would load its scripts from a CDN
)
for _subject in (
    "runs",
    "history",
    "latency",
    "scraping",
    "controls",
    "explanations",
    "retention",
    "transfer",
    "watch",
    "whatifs",
):
    api.add_router("", f"dashboard.{_subject}.api.router", tags=[_subject])
for _module in ("accounts.managing", "sharing.api", "audit.api"):
    api.add_router("", f"dashboard.{_module}.router", tags=["access"])


def _error(request: HttpRequest, status: int, detail: str) -> HttpResponse:
    return api.create_response(request, {"detail": detail}, status=status)


@api.exception_handler(InputError)
def _bad_input(request: HttpRequest, error: InputError) -> HttpResponse:
    return _error(request, 400, str(error))


@api.exception_handler(TooManyFilesSent)
def _too_many_files(request: HttpRequest, error: TooManyFilesSent) -> HttpResponse:
    return _error(request, 413, f"Upload at most {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files, or an archive of them.")


@api.exception_handler(RequestDataTooBig)
def _too_big(request: HttpRequest, error: RequestDataTooBig) -> HttpResponse:
    most = settings.DATA_UPLOAD_MAX_MEMORY_SIZE / 2**20
    return _error(request, 413, f"Apart from uploaded files, a request may be at most {most:g} MiB.")


@api.exception_handler(DataError)
def _unstorable(request: HttpRequest, error: DataError) -> HttpResponse:
    return _error(request, 400, f"The database refused a value: {str(error).splitlines()[0]}")


@api.exception_handler(OperationalError)
def _unavailable(request: HttpRequest, error: OperationalError) -> HttpResponse:
    logger.error("A request failed in the database: %s", error)
    if disk.is_the_cause(error):
        return _error(request, 507, disk.FULL)
    return _error(request, 503, "The database can't be used just now. The server's log has the cause.")


@api.exception_handler(OSError)
def _no_room(request: HttpRequest, error: OSError) -> HttpResponse:
    if error.errno not in (errno.ENOSPC, errno.EDQUOT):
        raise error
    return _error(request, 507, disk.FULL)


@api.exception_handler(Http404)
def _not_found(request: HttpRequest, error: Http404) -> HttpResponse:
    return _error(request, 404, str(error))


@api.exception_handler(ValidationError)
def _invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    # A location starts with the part of the request, and then the view's own name for a group of parameters.
    problems = [f"{'.'.join(map(str, each['loc'][2:] or each['loc'][-1:]))}: {each['msg']}" for each in error.errors]
    return _error(request, 422, "; ".join(problems).replace("Value error, ", ""))


@api.exception_handler(DamagedDataError)
def _damaged(request: HttpRequest, error: DamagedDataError) -> HttpResponse:
    return _error(request, 500, f"The stored data can't be read: {error}")

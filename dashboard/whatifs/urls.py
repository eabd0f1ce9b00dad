from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from dashboard.pages.views import run_page
from dashboard.runs.describing import describe_run
from dashboard.whatifs.describing import detail
from dashboard.whatifs.models import find_what_if


def what_if_page(request: HttpRequest, what_if_id: int) -> HttpResponse:
    what_if = find_what_if(what_if_id)
    return render(request, "whatifs/result.html", {"what_if": detail(what_if), "run": describe_run(what_if.run)})


urlpatterns = [
    path("runs/<int:run_id>/what-ifs", run_page, {"template": "whatifs/run.html"}, name="what-ifs"),
    path("what-ifs/<int:what_if_id>", what_if_page, name="what-if"),
]

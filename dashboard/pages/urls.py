from django.urls import path
from django.views.generic import TemplateView

from dashboard.pages import views

urlpatterns = [
    path("", views.home, name="home"),
    path("runs", TemplateView.as_view(template_name="pages/runs.html"), name="runs"),
    path("runs/<int:run_id>", views.run_page, {"template": "pages/live.html"}, name="live"),
    path("runs/<int:run_id>/cycles", views.run_page, {"template": "pages/run_cycles.html"}, name="run-cycles"),
    path("runs/<int:run_id>/latency", views.run_page, {"template": "latency/run.html"}, name="run-latency"),
    path("cycles/<int:cycle_id>", views.cycle_page, name="cycle"),
    path("controls", TemplateView.as_view(template_name="pages/controls.html"), name="controls"),
]

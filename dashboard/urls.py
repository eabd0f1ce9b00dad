from django.urls import include, path

from dashboard.api import api

urlpatterns = [
    path("api/", api.urls),
    path("", include("dashboard.accounts.urls")),
    path("", include("dashboard.controls.flags")),
    path("", include("dashboard.metrics.exporting")),
    path("", include("dashboard.pages.urls")),
    path("", include("dashboard.sharing.urls")),
    path("", include("dashboard.retention.urls")),
    path("", include("dashboard.scraping.urls")),
    path("", include("dashboard.whatifs.urls")),
]

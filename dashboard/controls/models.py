from django.db import models


class Controls(models.Model):
    """The one row of settings that apply to every run. A run's own overrides are on the run."""

    ID = 1

    debug_scores = models.BigIntegerField(default=0)
    debug_filters = models.BooleanField(default=False)
    plugin_metrics_sample_percent = models.PositiveSmallIntegerField(default=100)
    plugin_metrics_sample_percent_by_profile = models.JSONField(default=dict)

    def __str__(self) -> str:
        return "controls"

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("controls", "0002_slow_cycle_ms"),
    ]

    operations = [
        migrations.AddField(
            model_name="controls",
            name="debug_name",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="controls",
            name="debug_namespace",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="controls",
            name="debug_selector",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="controls",
            name="debug_until",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="controls",
            name="kept_scores_percent",
            field=models.PositiveSmallIntegerField(default=100),
        ),
    ]

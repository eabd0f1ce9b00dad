import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("runs", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Limits",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("days", models.FloatField(default=7)),
                ("size", models.BigIntegerField(default=4294967296)),
            ],
        ),
        migrations.CreateModel(
            name="Pin",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("created_by", models.TextField(blank=True)),
                ("run", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="runs.run")),
            ],
        ),
        migrations.CreateModel(
            name="Segment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("checkpoint", models.BigIntegerField(unique=True)),
                ("after_cycle", models.BigIntegerField()),
                ("last_cycle", models.BigIntegerField()),
                ("after_batch", models.BigIntegerField()),
                ("last_batch", models.BigIntegerField()),
                ("ended_at", models.DateTimeField()),
                ("size", models.BigIntegerField()),
                ("expired", models.BooleanField(default=False)),
                ("kept_for", models.JSONField(default=list)),
                ("run", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="runs.run")),
            ],
        ),
    ]

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("controls", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="controls",
            name="slow_cycle_ms",
            field=models.FloatField(default=10),
        ),
    ]

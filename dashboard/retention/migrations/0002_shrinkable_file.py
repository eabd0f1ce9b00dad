from typing import Any

from django.db import migrations


def let_the_file_shrink(apps: Any, editor: Any) -> None:
    """SQLite takes up this setting only when it rewrites the file."""
    if editor.connection.vendor == "sqlite":
        editor.execute("PRAGMA auto_vacuum=INCREMENTAL")
        editor.execute("VACUUM")


class Migration(migrations.Migration):
    atomic = False

    dependencies = [("retention", "0001_initial")]

    operations = [migrations.RunPython(let_the_file_shrink, migrations.RunPython.noop)]

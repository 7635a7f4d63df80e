import uuid
from typing import Any

from django.db import migrations, models

LOST_DIGEST: dict[str, Any] = {"blank": True, "editable": False, "max_length": 32}
RUN_ID: dict[str, Any] = {"editable": False, "help_text": "The run, once it has ended.", "null": True}


class Migration(migrations.Migration):
    dependencies = [("changes", "0001_initial")]

    operations = [
        migrations.CreateModel(
            "Revision",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("token", models.UUIDField(default=uuid.uuid4)),
            ],
        ),
        migrations.RemoveConstraint("cancellation", "cancelled_once"),
        migrations.AddField("cancellation", "lost_digest", models.CharField(**LOST_DIGEST)),
        migrations.AddField("shortturn", "lost_digest", models.CharField(**LOST_DIGEST)),
        migrations.AlterField("shortturn", "trip_id", models.TextField(blank=True)),
        migrations.AlterField("shortturn", "start_time", models.CharField(blank=True, max_length=9)),
        # The foreign key becomes a plain number, in the same column.
        migrations.AlterField("shortturn", "run", models.BigIntegerField(db_column="run_id", null=True)),
        migrations.RenameField("shortturn", "run", "run_id"),
        migrations.AlterField("shortturn", "run_id", models.BigIntegerField(**RUN_ID)),
    ]

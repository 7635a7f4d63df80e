from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("alerts", "0001_initial")]

    operations = [
        migrations.AddField("entity", "lost_digest", models.CharField(blank=True, editable=False, max_length=32)),
        migrations.AddField("alert", "withheld", models.BooleanField(default=False, editable=False)),
    ]

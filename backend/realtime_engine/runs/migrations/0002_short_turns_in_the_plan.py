from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("runs", "0001_initial")]

    operations = [migrations.RemoveField("run", "short_turn_sequence")]  # a copy of what the short turn itself holds

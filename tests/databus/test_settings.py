import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
READ_BY_OTHERS = {"COMPOSE_FILE"}


def test_the_example_file_explains_exactly_the_settings_that_are_read():
    sources = [ROOT / "backend/databus/settings.py", *ROOT.glob("docker-compose*.yml")]
    read = re.findall(r'env\.\w+\(\s*"([A-Z_]+)"|\$\{([A-Z_]+)', "".join(map(Path.read_text, sources)))
    explained = re.findall(r"^# .+\n#([A-Z_]+)=", (ROOT / ".env.example").read_text(), re.MULTILINE)
    assert set(explained) == {"".join(groups) for groups in read} | READ_BY_OTHERS

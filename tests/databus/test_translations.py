import shutil
import subprocess
from gettext import GNUTranslations
from io import BytesIO

from django.core.management import call_command

from tests.browser import skip_outside_ci
from tests.checkout import ROOT

SPANISH = "databus/locale/es/LC_MESSAGES/django"


def messages(compiled):
    return {key: text for key, text in GNUTranslations(BytesIO(compiled.read_bytes()))._catalog.items() if key}


def test_every_string_has_its_spanish_with_the_same_placeholders_compiled(tmp_path, monkeypatch, settings):
    if not shutil.which("xgettext"):
        skip_outside_ci("needs gettext, which is not installed")
    copy = shutil.copytree(ROOT / "backend", tmp_path / "backend", ignore=shutil.ignore_patterns("*.mo", "*.pyc"))
    monkeypatch.chdir(copy)
    settings.LOCALE_PATHS = [copy / "databus/locale"]
    call_command("makemessages", locale=["es"])
    call_command("compilemessages")  # which refuses a translation whose placeholders differ
    for lacking in ("--untranslated", "--only-fuzzy"):
        assert subprocess.check_output(["msgattrib", "--no-obsolete", lacking, f"{SPANISH}.po"], text=True) == ""
    assert messages(ROOT / f"backend/{SPANISH}.mo") == messages(copy / f"{SPANISH}.mo"), "run `make translations`"


def test_the_language_switch_turns_the_pages_to_spanish(client):
    assert "Riders need no account" in client.get("/login/").text
    client.post("/language/", {"language": "es"})
    assert "Para viajar no hace falta una cuenta" in client.get("/login/").text

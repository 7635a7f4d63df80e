import re
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import available_timezones

from django import forms

from feed.schedule.download import without_secrets
from realtime_engine.sources.models import Kind, Login, Source


def _zones() -> list[tuple[str, str]]:
    return [("", "The times name their own"), *((zone, zone) for zone in sorted(available_timezones()))]


class SourceForm(forms.ModelForm[Source]):
    """A form that never sends the stored address and secret to the browser. Left blank, they stay as they are."""

    timezone = forms.ChoiceField(label="Time zone", choices=_zones, required=False)

    class Meta:
        widgets = {
            "url": forms.TextInput({"class": "vLargeTextField", "autocomplete": "off"}),
            "secret": forms.PasswordInput({"class": "vTextField", "autocomplete": "new-password"}, render_value=True),
        }
        help_texts = {"url": "For Traccar, that of its web page. Once saved it is hidden, since it may hold a key."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial.update(url="", secret="")
        if self.instance.url and "url" in self.fields:
            self.fields["url"].required = False
            self.fields["url"].help_text = "Hidden, since it may hold a key. Leave it blank to keep it."
            self.fields["url"].widget.attrs["placeholder"] = without_secrets(self.instance.url)
        if self.instance.secret and "secret" in self.fields:
            self.fields["secret"].help_text = "One is saved. Leave this blank to keep it."

    def clean_url(self) -> str:
        return str(self.cleaned_data["url"] or self.instance.url)

    def clean_timestamp_format(self) -> str:
        pattern: str = self.cleaned_data["timestamp_format"]
        example = datetime(2030, 12, 31, 17, 45, tzinfo=UTC)
        try:
            is_whole = not pattern or datetime.strptime(f"{example:{pattern}}", pattern).replace(tzinfo=UTC) == example
        except (ValueError, re.error):
            is_whole = False
        if not is_whole:
            raise forms.ValidationError("It needs the whole date and time: %Y year, %m month, %d day, %H:%M:%S.")
        return pattern

    def clean(self) -> None:
        super().clean()
        given = self.cleaned_data
        if given.get("kind") == Kind.JSON:
            self._require("latitude_path", "A JSON source needs this. If unsure, guess: Test lists the paths.")
            self._require("longitude_path", "A JSON source needs this.")
        login = given.get("login")
        if login == Login.NONE:
            if given.get("secret"):
                self.add_error("login", "Choose how the password, token or key is to be sent.")
            return
        if not given.get("secret") and _server(given.get("url", "")) == _server(self.instance.url):
            given["secret"] = self.instance.secret
        self._require("secret", "This login needs it. A saved one is never sent to a different server.")
        if login in (Login.BASIC, Login.HEADER):
            self._require("login_name", "This login needs it.")
        if login == Login.HEADER and not re.fullmatch(r"[\w-]*", given.get("login_name", ""), re.ASCII):
            self.add_error("login_name", "A header's name has only letters, digits and dashes.")

    def _require(self, name: str, message: str) -> None:
        if not self.cleaned_data.get(name) and name not in self.errors:
            self.add_error(name, message)


def _server(url: str) -> tuple[str, str] | None:
    try:
        return urlsplit(url)[:2]
    except ValueError:
        return None

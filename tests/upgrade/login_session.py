"""A person who has logged in to the site, and keeps their cookies from one stack to the next."""

import html

import requests

from tests.harness import PATIENCE_S


class LoginSession:
    def __init__(self, stack, name, password):
        self.cookies = {}
        self.page(stack, "/login/")
        self.submit(stack, "/login/", username=name, password=password)

    def get(self, stack, path):
        return self._request("GET", stack, path)

    def page(self, stack, path):
        reply = self.get(stack, path)
        assert reply.status_code == 200, f"{path} gave {reply.status_code}"
        return html.unescape(reply.content.decode("utf-8-sig"))

    def submit(self, stack, path, **fields):
        """Send a form, which must be taken: one that is refused is shown again, with no redirect."""
        reply = self._request("POST", stack, path, data=fields | {"csrfmiddlewaretoken": self.cookies["csrftoken"]})
        assert reply.status_code == 302, f"{path} gave {reply.status_code}: {reply.text}"

    def _request(self, method, stack, path, **options):
        reply = requests.request(
            method, stack.url + path, cookies=self.cookies, allow_redirects=False, timeout=PATIENCE_S, **options
        )
        self.cookies = {name: value for name, value in (self.cookies | reply.cookies.get_dict()).items() if value}
        return reply

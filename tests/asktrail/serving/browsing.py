"""Asks on the page over HTTP, with the requests that its script makes."""

import re
import time
import uuid
from dataclasses import dataclass
from html import unescape
from http.client import HTTPConnection
from urllib.parse import urlencode, urljoin, urlsplit

PENDING = ("waiting", "running")


def token_of(email):
    return f"{email}-token-for-the-tests-only"


def logins(*emails):
    return {"tokens": {email: token_of(email) for email in emails}}


@dataclass
class Seen:
    status: int
    html: str

    @property
    def states(self):
        return re.findall(r'data-state="(\w+)"', self.html)

    @property
    def text(self):
        return " ".join(unescape(re.sub(r"<[^>]*>", "", self.html)).split())


class Visitor:
    def __init__(self, url, email):
        self._connection = HTTPConnection(urlsplit(url).netloc, timeout=120)
        self._headers = {"Authorization": f"Bearer {token_of(email)}"}

    def get(self, path):
        return self._request("GET", path)[0]

    def post(self, path, **fields):
        """Gives the address that the browser is sent on to."""
        seen, location = self._request("POST", path, urlencode(fields))
        assert seen.status == 303, seen.text
        return urlsplit(urljoin(path, location)).path

    def ask(self, text, conversation="/ask", nonce=None):
        return self.post(conversation, q=text, nonce=nonce or uuid.uuid4().hex)

    def answered(self, conversation, seconds=120):
        give_up = time.monotonic() + seconds
        while set((seen := self.get(conversation)).states) & set(PENDING):
            assert time.monotonic() < give_up, seen.text
            time.sleep(0.2)
        return seen

    def close(self):
        self._connection.close()

    def _request(self, method, path, body=None):
        try:
            self._connection.request(method, path, body, self._headers)
            reply = self._connection.getresponse()
        except ConnectionError:  # the server closes an idle connection, and a browser opens another
            self.close()
            self._connection.request(method, path, body, self._headers)
            reply = self._connection.getresponse()
        return Seen(reply.status, reply.read().decode()), reply.getheader("Location")

"""What the fakes of Jira and Confluence share: logins, and the part of JQL and CQL that a connector should need."""

import base64
import re

USER, TOKEN = "bot@example.com", "s3cr3t-atlassian-token"
_TOKEN = re.compile(r'"(?:\\["\\]|[^"\\])*"|!=|[(),=~]|cf\[\d+\]|[\w-]+|(\S)')
_WORD = re.compile(r"[\u4e00-\u9fff]|[a-z0-9]+")


class BadQuery(Exception):
    pass


def is_logged_in(request, cloud):
    basic = "Basic " + base64.b64encode(f"{USER}:{TOKEN}".encode()).decode()
    return request.headers.get("Authorization") in ([basic] if cloud else [basic, f"Bearer {TOKEN}"])


def users_matching(people, query, hidden_emails=()):
    """By the start of an address, as Cloud does."""
    return [
        {"accountId": account, "active": True} | ({} if email in hidden_emails else {"emailAddress": email})
        for email, account in people.items()
        if email.startswith(query)
    ]


def has_words(text, wanted, indexes_chinese):
    if re.search(r'[+\-&|!(){}\[\]^~*?:\\/"]|\b(AND|OR|NOT)\b', wanted) or not wanted.strip():
        raise BadQuery(f"Unable to parse the text {wanted!r}")
    held = {word.removesuffix("s") for word in _WORD.findall(text.lower()) if indexes_chinese or word.isascii()}
    return all(word.removesuffix("s") in held for word in _WORD.findall(wanted.lower()))


class Query:
    """`test(field, operator, values)` gives a predicate on one record."""

    def __init__(self, text, test):
        matches = list(_TOKEN.finditer(text))
        if any(match[1] for match in matches):
            raise BadQuery("Illegal character")
        self._tokens, self._test = [match[0] for match in matches], test
        self.matches = self._either()
        if self._tokens and not re.fullmatch(r"ORDER BY (created|updated) DESC", " ".join(self._tokens)):
            raise BadQuery(f"Unexpected {self._tokens[0]}")

    def _either(self):
        parts = [self._both()]
        while self._take("OR"):
            parts.append(self._both())
        return lambda record: any(part(record) for part in parts)

    def _both(self):
        parts = [self._clause()]
        while self._take("AND"):
            parts.append(self._clause())
        return lambda record: all(part(record) for part in parts)

    def _clause(self):
        if self._take("("):
            inner = self._either()
            self._need(")")
            return inner
        field, operator = self._value(), self._value()
        if operator in ("=", "~"):
            return self._test(field, operator, [self._value()])
        if operator == "!=":
            equal = self._test(field, "=", [self._value()])
            return lambda record: not equal(record)
        if operator != "in":
            raise BadQuery(f"Unknown operator {operator}")
        self._need("(")
        values = [self._value()]
        while self._take(","):
            values.append(self._value())
        self._need(")")
        return self._test(field, operator, values)

    def _value(self):
        if not self._tokens:
            raise BadQuery("The query ends too early")
        token = self._tokens.pop(0)
        return re.sub(r"\\(.)", r"\1", token[1:-1]) if token.startswith('"') else token

    def _take(self, token):
        return self._tokens[:1] == [token] and self._tokens.pop(0)

    def _need(self, token):
        if not self._take(token):
            raise BadQuery(f"Expected {token}")

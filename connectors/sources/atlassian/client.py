"""Requests to Jira or Confluence. The library's own methods would wrap the replies that are checked here."""

from typing import Any, TypeVar

from atlassian.rest_client import AtlassianRestAPI
from requests import Response, Session

from config.sources import AtlassianSettings
from connectors.deadline import Deadline
from connectors.outcomes import Outcome, SourceError
from connectors.sources.atlassian.conventions import raise_refusal
from connectors.sources.http import govern, read_json, shaped

T = TypeVar("T")


class Client:
    """Lives for one fetch."""

    def __init__(
        self, product: type[Any], settings: AtlassianSettings, deadline: Deadline, *, once: bool = False
    ) -> None:
        token = settings.token.get_secret_value()
        login = {"username": settings.user, "password": token} if settings.user else {"token": token}
        self._client: AtlassianRestAPI = product(
            settings.url,
            session=govern(Session(), deadline, once=once),
            retry_with_header=False,
            advanced_mode=True,
            **login,
        )
        self.url = self._client.url

    def request(self, method: str, path: str, **options: Any) -> Response:
        response: Response = self._client.request(method, path, **options)
        return response

    def call(self, shape: type[T], path: str, method: str = "GET", **options: Any) -> T:
        response = self.request(method, path, **options)
        raise_refusal(response)
        return shaped(shape, read_json(response))

    def find(self, shape: type[T], path: str, **params: Any) -> T | None:
        try:
            return self.call(shape, path, params=params)
        except SourceError as error:
            if error.outcome is Outcome.NOT_FOUND:
                return None
            raise

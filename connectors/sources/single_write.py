"""One request that changes something. It is never repeated, and only a plain refusal means that nothing changed."""

from collections.abc import Callable
from typing import TypeVar

from requests import Response

from connectors.outcomes import Outcome, SourceError
from connectors.projects.writing import Unsure
from connectors.sources.http import read_json, shaped

T = TypeVar("T")


def write_once(send: Callable[[], Response], refusal: Callable[[Response], SourceError], shape: type[T]) -> T:
    """`send` must use a session that was governed with `once`."""
    try:
        response = send()
        if response.ok:
            return shaped(shape, read_json(response))
    except SourceError as error:
        if error.outcome is Outcome.RATE_LIMITED:
            raise
        raise Unsure(error.outcome, error.detail.partition(";")[0]) from None  # less its advice to try again
    raise refusal(response)

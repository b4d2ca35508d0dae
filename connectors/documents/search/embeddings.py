"""Embeddings from an OpenAI-compatible endpoint."""

import math
import os
from array import array

import openai

from config.settings import EmbeddingSettings
from connectors.background import start
from connectors.deadline import Deadline
from connectors.outcomes import Outcome, SourceError


class Embedder:
    batch = 64

    def __init__(self, settings: EmbeddingSettings, deadline: Deadline) -> None:
        key = os.environ.get("OPENAI_API_KEY")
        if not key and not settings.base_url:
            raise SourceError(Outcome.AUTH_FAILED, "OPENAI_API_KEY is not set")
        self._client = openai.OpenAI(api_key=key or "none", base_url=settings.base_url, max_retries=0)
        self.name = f"{settings.name} {settings.base_url}"
        self._model = settings.name
        self._deadline = deadline

    def __enter__(self) -> "Embedder":
        return self

    def __exit__(self, *error: object) -> None:
        self._client.close()

    def embed(self, texts: list[str]) -> list[bytes]:
        self._deadline.check()
        try:
            # The client's timeout is for each read, which a trickling reply never reaches.
            return start(lambda: self._ask(texts)).result(self._deadline.remaining)
        except openai.APIStatusError as error:  # its text may quote the key
            raise SourceError(Outcome.UNAVAILABLE, f"the endpoint answered {error.status_code}") from None
        except (TimeoutError, openai.APITimeoutError):
            raise SourceError(Outcome.TIMEOUT, "the time limit was reached") from None
        except openai.APIConnectionError:
            raise SourceError(Outcome.UNAVAILABLE, "the endpoint can't be reached") from None
        except (openai.OpenAIError, AttributeError, TypeError, ValueError):
            raise SourceError(Outcome.MALFORMED, "the endpoint's reply doesn't hold embeddings") from None

    def _ask(self, texts: list[str]) -> list[bytes]:
        reply = self._client.embeddings.create(model=self._model, input=texts, timeout=self._deadline.remaining)
        vectors = [array("f", each.embedding) for each in sorted(reply.data, key=lambda each: each.index or 0)]
        if len(vectors) != len(texts) or not all(0 < math.hypot(*vector) < math.inf for vector in vectors):
            raise ValueError
        return [vector.tobytes() for vector in vectors]

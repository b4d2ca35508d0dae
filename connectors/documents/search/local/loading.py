"""Loads each model once for the whole process, in the background, so that a question can stop waiting for it."""

import importlib.util
import threading
import time
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

from connectors.background import start
from connectors.deadline import Deadline
from connectors.documents.search.local.fetch import folder_of
from connectors.outcomes import Outcome, SourceError

if TYPE_CHECKING:
    from connectors.documents.search.local.models import LocalEmbedder, Reranker

LIBRARIES = ("huggingface_hub", "numpy", "onnx", "onnxruntime", "safetensors", "tokenizers")
RETRY_SECONDS = 60
_loads: dict[tuple[str, str], tuple[float, Future[Any]]] = {}
_starting = threading.Lock()


class StillLoading(SourceError):
    def __init__(self) -> None:
        super().__init__(Outcome.TIMEOUT, "the local models are still being fetched")


def embedder(model: str, deadline: Deadline) -> "LocalEmbedder":
    loaded: LocalEmbedder = _loaded("LocalEmbedder", model, deadline)
    return loaded


def reranker(model: str, deadline: Deadline) -> "Reranker":
    loaded: Reranker = _loaded("Reranker", model, deadline)
    return loaded


def _loaded(kind: str, model: str, deadline: Deadline) -> Any:
    with _starting:
        began, load = _loads.get((kind, model), (0.0, None))
        if not load or (load.done() and load.exception() and time.monotonic() - began > RETRY_SECONDS):
            load = start(lambda: _load(kind, model))
            _loads[kind, model] = time.monotonic(), load
    try:
        return load.result(deadline.remaining)
    except TimeoutError:
        raise StillLoading from None


def _load(kind: str, model: str) -> Any:
    if not all(map(importlib.util.find_spec, LIBRARIES)):
        install = "run `pipx install --force '.[local]'` in a checkout of Asktrail"
        raise SourceError(Outcome.UNAVAILABLE, f"local_search needs its extra: {install}")
    from connectors.documents.search.local import models, transformer

    folder = folder_of(model)
    try:
        return getattr(models, kind)(folder)
    except Exception as error:  # each library has errors of its own for a damaged file
        why = error if isinstance(error, transformer.Unsuitable) else "its files are damaged, or of another kind"
        raise SourceError(Outcome.MALFORMED, f"the model {model} can't be used: {why}") from None

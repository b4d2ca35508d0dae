"""The two jobs of a local model: to place a text by its meaning, and to judge how well a text answers a question."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from connectors.documents.search.local.transformer import Floats, Transformer, Unsuitable

MOST_TOKENS = 512


class LocalEmbedder:
    """A model of sentence-transformers."""

    batch = 16

    def __init__(self, folder: Path) -> None:
        most_tokens = _options(folder / "sentence_bert_config.json").get("max_seq_length", MOST_TOKENS)
        self.model = Transformer(folder, min(most_tokens, MOST_TOKENS))
        self._takes_first = _options(folder / "1_Pooling/config.json").get("pooling_mode_cls_token", False)
        weights = (folder / "model.safetensors").resolve()
        self.name = f"{weights} {weights.stat().st_size} {weights.stat().st_mtime_ns}"  # changes with its vectors

    def embed(self, texts: list[str]) -> list[bytes]:
        return [self.vector(text).tobytes() for text in texts]

    def vector(self, text: str) -> Floats:
        states = self.model.states(text)
        vector: Floats = states[0] if self._takes_first else states.mean(axis=0)
        return vector / np.linalg.norm(vector)


class Reranker:
    """A cross-encoder: it reads the question and the text together."""

    def __init__(self, folder: Path) -> None:
        self.model = model = Transformer(folder, MOST_TOKENS)
        is_bert = model.has("classifier.weight")
        layers = ("pooler.dense", "classifier") if is_bert else ("classifier.dense", "classifier.out_proj")
        if not model.has(f"{layers[1]}.bias") or len(model.weights(f"{layers[1]}.bias")) != 1:
            raise Unsuitable("it is not a reranker")
        self._head = [model.weights(f"{layer}.{it}") for layer in layers for it in ("weight", "bias")]

    def score(self, question: str, text: str) -> float:
        """The logarithm of the odds that the text answers."""
        inner, inner_bias, outer, outer_bias = self._head
        return float((outer @ np.tanh(inner @ self.model.states((question, text))[0] + inner_bias) + outer_bias)[0])


def _options(file: Path) -> dict[str, Any]:
    return dict(json.loads(file.read_text("utf-8"))) if file.exists() else {}

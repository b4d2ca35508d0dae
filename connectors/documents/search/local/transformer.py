"""Runs a BERT or XLM-RoBERTa encoder from its published weights, on ONNX Runtime.

The graph is put together here, since many models are published with no ONNX export and PyTorch is ten times the size.
"""

import json
import os
from functools import cached_property
from pathlib import Path
from typing import Any, cast

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open
from tokenizers import Tokenizer, Truncation

Floats = NDArray[np.float32]
FIRST_POSITION = {"bert": 0, "xlm-roberta": 2}
# Weights are 7-bit integers, several times faster than floats. The eighth bit overflows on processors without VNNI.
LARGEST_WEIGHT = 63
_FUSED = "com.microsoft"


class Unsuitable(Exception):
    """The model is whole, but not of a kind that can be used."""


class Transformer:
    """Takes one text at a time, so that no result depends on what else was in a batch."""

    def __init__(self, folder: Path, most_tokens: int) -> None:
        self.config = config = json.loads((folder / "config.json").read_text("utf-8"))
        if config.get("model_type") not in FIRST_POSITION or config.get("hidden_act") != "gelu":
            raise Unsuitable("it is neither a BERT nor an XLM-RoBERTa model")
        self._first = FIRST_POSITION[config["model_type"]]
        self._truncation = Truncation(min(most_tokens, config["max_position_embeddings"] - self._first))
        self._tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()
        self._file = cast(Any, safe_open(folder / "model.safetensors", "np"))
        self._names = {name.removeprefix("bert.").removeprefix("roberta."): name for name in self._file.keys()}  # noqa: SIM118
        self._words = self._file.get_slice(self._names["embeddings.word_embeddings.weight"])  # stays on disk
        self._positions = self.weights("embeddings.position_embeddings.weight")[self._first :]
        self._segments = self.weights("embeddings.token_type_embeddings.weight")
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(_Graph(self).serialized, options, ["CPUExecutionProvider"])

    def has(self, name: str) -> bool:
        return name in self._names

    def weights(self, name: str) -> Floats:
        return np.asarray(self._file.get_tensor(self._names[name]), np.float32)

    def knows_most_of(self, text: str) -> bool:
        """An English model has no tokens for most Chinese characters."""
        tokens = self._tokenizer.tokenize(text, add_special_tokens=False, padding=None, truncation=None)
        return 5 * sum(it in ("[UNK]", "<unk>") for it in tokens) <= len(tokens)

    def states(self, text: str | tuple[str, str]) -> Floats:
        """A row for each token."""
        tokens = self._tokenizer.encode(text, encode_special_tokens=True, padding=None, truncation=self._truncation)
        words = np.concatenate([self._words[n : n + 1] for n in tokens.ids])
        segments = self._segments[np.minimum(tokens.type_ids, len(self._segments) - 1)]
        embedded = words + segments + self._positions[: len(words)]
        states: Floats = self._session.run(None, {"embedded": embedded[None]})[0][0]
        return states


class _Graph:
    """The encoder's layers. Each method adds a node, and returns the name of its output."""

    def __init__(self, model: Transformer) -> None:
        self._model = model
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    @cached_property
    def serialized(self) -> bytes:
        config = self._model.config
        states = self._normalized("embeddings", "embedded")
        for layer in (f"encoder.layer.{n}" for n in range(config["num_hidden_layers"])):
            parts = [self._dense(f"{layer}.attention.self.{it}", states) for it in ("query", "key", "value")]
            attended = self._node("MultiHeadAttention", *parts, domain=_FUSED, num_heads=config["num_attention_heads"])
            states = self._output(f"{layer}.attention.output", attended, states)
            widened = self._node("Gelu", self._dense(f"{layer}.intermediate.dense", states), domain=_FUSED)
            states = self._output(f"{layer}.output", widened, states)
        shape: list[int | str] = [1, "tokens", config["hidden_size"]]
        given, made = ([helper.make_tensor_value_info(it, TensorProto.FLOAT, shape)] for it in ("embedded", states))
        graph = helper.make_graph(self._nodes, "encoder", given, made, self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return bytes(helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString())

    def _output(self, name: str, states: str, skipped: str) -> str:
        return self._normalized(name, self._node("Add", self._dense(f"{name}.dense", states), skipped))

    def _normalized(self, name: str, states: str) -> str:
        scale, bias = (self._constant(self._model.weights(f"{name}.LayerNorm.{it}")) for it in ("weight", "bias"))
        return self._node("LayerNormalization", states, scale, bias, epsilon=self._model.config["layer_norm_eps"])

    def _dense(self, name: str, states: str) -> str:
        weights, bias = (self._model.weights(f"{name}.{it}") for it in ("weight", "bias"))
        steps = np.maximum(np.abs(weights).max(axis=1), 1e-12) / LARGEST_WEIGHT
        rounded = np.rint(weights / steps[:, None]).astype(np.int8).T
        constants = self._constant(rounded), self._constant(steps), "", self._constant(bias)
        return self._node("DynamicQuantizeMatMul", states, *constants, domain=_FUSED)

    def _constant(self, values: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(values, name := f"constant{len(self._constants)}"))
        return name

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        self._nodes.append(helper.make_node(operator, inputs, [name := f"node{len(self._nodes)}"], **attributes))
        return name

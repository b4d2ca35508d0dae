"""Models small enough to build in a test, in the files that the hub's have."""

import json

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

SIZE, HEADS, LAYERS = 32, 4, 2
WORDS = ["[UNK]", "[CLS]", "[SEP]", *"hotel lodging kiln furnace lunch night cost a the may is it".split()]


def build(folder, *, kind="bert", head=True, seed=0):
    """Returns its weights, which are random."""
    folder.mkdir()
    random = np.random.default_rng(seed)
    shapes = {f"embeddings.{it}_embeddings.weight": (n, SIZE) for it, n in [("word", len(WORDS)), ("position", 66)]}
    shapes["embeddings.token_type_embeddings.weight"] = (2 if kind == "bert" else 1, SIZE)
    layers = [f"encoder.layer.{n}" for n in range(LAYERS)]
    parts = "attention.self.query attention.self.key attention.self.value attention.output.dense"
    dense = {f"{it}.{part}": SIZE for it in layers for part in f"{parts} intermediate.dense output.dense".split()}
    names = ("pooler.dense", "classifier") if kind == "bert" else ("classifier.dense", "classifier.out_proj")
    for name, outputs in (dense | (dict(zip(names, (SIZE, 1), strict=True)) if head else {})).items():
        shapes |= {f"{name}.weight": (outputs, SIZE), f"{name}.bias": (outputs,)}
    weights = {name: random.normal(0, 0.2, shape).astype(np.float32) for name, shape in shapes.items()}
    for name in ["embeddings", *(f"{it}.{part}" for it in layers for part in ("attention.output", "output"))]:
        for part, middle in (("weight", 1), ("bias", 0)):
            weights[f"{name}.LayerNorm.{part}"] = random.normal(middle, 0.1, SIZE).astype(np.float32)
    save_file(weights, folder / "model.safetensors")
    config = {"model_type": kind, "hidden_act": "gelu", "hidden_size": SIZE, "layer_norm_eps": 1e-5}
    config |= {"num_attention_heads": HEADS, "num_hidden_layers": LAYERS, "max_position_embeddings": 66}
    (folder / "config.json").write_text(json.dumps(config))
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, "[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    single = [{"ids": [1]}, {"seq": "A"}, {"ids": [2]}]
    pair = [*single, {"seq": "B", "type_id": 1}, {"ids": [2], "type_id": 1}]
    tokenizer.post_processor = processors.TemplateProcessing(single, pair)
    tokenizer.save(str(folder / "tokenizer.json"))
    return weights


def reference_states(weights, ids, segments, first_position):
    """The encoder as its paper gives it, in floats."""

    def dense(name, x):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def normalized(name, x):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    rows = {"word": ids, "token_type": segments, "position": np.arange(len(ids)) + first_position}
    x = normalized("embeddings", sum(weights[f"embeddings.{it}_embeddings.weight"][n] for it, n in rows.items()))
    for layer in (f"encoder.layer.{n}" for n in range(LAYERS)):
        heads = (dense(f"{layer}.attention.self.{it}", x) for it in ("query", "key", "value"))
        q, k, v = (it.reshape(len(ids), HEADS, -1).swapaxes(0, 1) for it in heads)
        shares = np.exp(q @ k.swapaxes(1, 2) / np.sqrt(SIZE / HEADS))
        attended = (shares / shares.sum(-1, keepdims=True) @ v).swapaxes(0, 1).reshape(len(ids), SIZE)
        x = normalized(f"{layer}.attention.output", x + dense(f"{layer}.attention.output.dense", attended))
        wide = dense(f"{layer}.intermediate.dense", x)
        wide = wide / 2 * (1 + np.tanh(0.7978846 * (wide + 0.044715 * wide**3)))
        x = normalized(f"{layer}.output", x + dense(f"{layer}.output.dense", wide))
    return x

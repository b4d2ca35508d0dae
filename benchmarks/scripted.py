"""A scripted model for a workspace, and the tokens that it is sent. The tokenizer is fetched from its hub."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from asktrail.logs import configure_logs
from tests.fakes.model import FakeModel

TOKENIZER = "openai-community/gpt2"  # newer ones need fewer tokens, above all for JSON and Chinese


@contextmanager
def scripted_model() -> Iterator[FakeModel]:
    with FakeModel() as model, tempfile.TemporaryDirectory() as home:
        os.environ.update(ASKTRAIL_HOME=home, OPENAI_API_KEY="none", ASKTRAIL_MODEL__API="chat")
        os.environ.update(ASKTRAIL_MODEL__NAME="scripted", ASKTRAIL_MODEL__BASE_URL=f"{model.url}/v1")
        configure_logs()
        yield model


def tokens_in(body: dict[str, Any]) -> int:
    """Of a request as it arrived: each message's role and text, and the tool definitions and calls as JSON."""
    parts = [body["tools"], *(value for message in body["messages"] for value in message.values())]
    texts = [it if isinstance(it, str) else json.dumps(it, ensure_ascii=False) for it in parts]
    return sum(len(_tokenizer().encode(text).ids) for text in texts)


@cache
def _tokenizer() -> Any:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from tokenizers import Tokenizer

    return Tokenizer.from_pretrained(TOKENIZER).compile()

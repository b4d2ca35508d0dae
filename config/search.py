"""The settings of search by meaning with models that run on this machine."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from config.sections import Section

_ON_THE_HUB = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_SWITCH: dict[str, object] = {"true": {}, "false": None}


def _name_or_folder(value: str) -> str:
    if not (_ON_THE_HUB.fullmatch(value) or value.startswith("~/") or Path(value).is_absolute()):
        raise ValueError("give a model's name on Hugging Face, as owner/model, or the full path of its folder")
    return value


ModelName = Annotated[str, AfterValidator(_name_or_folder)]


class LocalSearchSettings(Section):
    reranker: ModelName = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
    embedder: ModelName | None = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def _switched(value: object) -> object:
    return _SWITCH.get(str(value).lower(), value)


LocalSearch = Annotated[LocalSearchSettings | None, BeforeValidator(_switched)]  # `true` takes the defaults

"""The settings of each type of source."""

import codecs
from typing import Annotated, Literal

from pydantic import AfterValidator

from config.sections import Section


def _known_encoding(name: str) -> str:
    try:
        codecs.lookup(name)
    except LookupError:
        raise ValueError("not a known encoding; examples are utf-8, cp950 and cp1252") from None
    return name


class SourceSettings(Section):
    description: str = ""
    contact: str = ""
    readers: list[str] | None = None  # groups or emails; absent means everyone


class FilesSettings(SourceSettings):
    type: Literal["files"]
    path: str
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    dates: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal["point", "comma"] | None = None

"""Looks words up in vocabulary.toml."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from connectors.text import TOKEN, fold, has_han

_ACCENT = re.compile("[\u0300-\u036f]")


def unaccented(text: str) -> str:
    """Folded, too."""
    text = fold(text)
    return text if text.isascii() else unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", text)))


def plain(name: str) -> str:
    """The form in which names are compared."""
    return "".join(TOKEN.findall(unaccented(name)))


def languages() -> tuple[str, ...]:
    return tuple(_sections())


def entries(topic: str, meaning: str, among: tuple[str, ...] = ()) -> Iterator[str]:
    """As written, one for each of those languages that has it, or of all."""
    for language in among or languages():
        if entry := _sections()[language].get(topic, {}).get(meaning):
            yield entry


@cache
def names(topic: str, meaning: str, han: bool, among: tuple[str, ...] = ()) -> tuple[str, ...]:
    """Plain, the preferred one first. Those in Chinese characters need `han`, since folding them loads a dictionary."""
    written = (name for entry in entries(topic, meaning, among) for name in entry.split(","))
    return tuple(dict.fromkeys(plain(name) for name in written if han or not has_han(name)))


def means(word: str, topic: str, meaning: str, among: tuple[str, ...] = ()) -> bool:
    return plain(word) in names(topic, meaning, has_han(word), among)


@cache
def _sections() -> dict[str, dict[str, dict[str, str]]]:
    return tomllib.loads(files("connectors.projects").joinpath("vocabulary.toml").read_text("utf-8"))

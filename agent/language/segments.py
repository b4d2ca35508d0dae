"""Splits text into words. Chinese has no spaces between them, so a dictionary finds its words."""

from functools import lru_cache

from agent.language.tokens import lowered, tidy
from connectors.text import TOKEN, has_han


@lru_cache(maxsize=20_000)
def word_extents(text: str) -> tuple[tuple[int, int], ...]:
    """Where each word of a tidy text starts and ends."""
    if not has_han(text):
        return tuple(it.span() for it in TOKEN.finditer(text))
    import rjieba  # its dictionary takes a fifth of a second to load

    extents, start = list[tuple[int, int]](), 0
    for word in rjieba.cut(lowered(text)):
        end = start + len(word)
        extents += [(start, end)] if has_han(word) else [it.span() for it in TOKEN.finditer(text, start, end)]
        start = end
    return tuple(extents)


def words_in(text: str) -> list[str]:
    text = tidy(text)
    return [text[start:end] for start, end in word_extents(text)]

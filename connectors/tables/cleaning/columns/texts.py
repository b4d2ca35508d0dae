"""Reads a column as text, and makes one value of spellings that differ only by case or spacing."""

import pyarrow as pa
import pyarrow.compute as pc

from connectors.tables.cells import Array, matches, shapes
from connectors.tables.cleaning.columns.typed import Typed
from connectors.tables.cleaning.labels import IDENTIFIER

_BLANKS = pa.array(["", "NULL", "\\N", "#N/A"])
_FLAGS = r"(?i)^([yntfmx]|no|ok|na|yes)$"


def as_text(column: Typed, chosen: bool) -> Typed:
    values, shaped = column.values, shapes(column.values).unique()
    if pc.is_in(shaped, _BLANKS).true_count:
        values = pc.if_else(pc.is_in(values, _BLANKS), None, values)
    if pc.match_substring(shaped, "\u00a0").true_count:
        values = pc.replace_substring(values, "\u00a0", " ")
    typed = Typed(column.name, column.header, values, notes=[*column.notes])
    if not chosen and len(_spelling_keys(shaped).unique()) < len(shaped):
        _unify(typed)
    return typed


def _unify(typed: Typed) -> None:
    encoded = typed.values.dictionary_encode()
    texts = encoded.dictionary
    if len((keys := _spelling_keys(texts)).unique()) == len(texts):
        return
    # In order of first appearance, like the dictionary.
    counts = pc.value_counts(encoded.indices.drop_null()).field("counts")
    ranked = pc.sort_indices(pc.negate(counts))
    commonest = texts.take(ranked).take(pc.index_in(keys, keys.take(ranked)))
    changed = pc.not_equal(texts, commonest)
    # In generated keys and in symbols such as m and M, case is part of the value.
    generated = matches(texts, r"^\S*([a-z]\d*[A-Z]|\d[a-z]+\d+[A-Z])\S*$").true_count * 2 > len(texts)
    if generated and (IDENTIFIER.search(typed.name) or matches(texts, r"\d").true_count * 2 > len(texts)):
        typed.cased = True
        typed.note("keys_apart", **_example(texts, commonest, changed))
        return
    symbols = pc.and_(changed, matches(texts, r"^\pL{1,2}$"))
    if symbols.true_count < changed.true_count or not matches(texts, _FLAGS).false_count:
        symbols = pc.and_not(symbols, pc.string_is_ascii(texts))  # the column was typed without care for case
    if symbols.true_count:
        typed.cased = True
        typed.note("symbols_apart", **_example(texts, commonest, symbols))
    if (merged := pc.and_not(changed, symbols)).true_count:
        typed.values = pc.if_else(merged, commonest, texts).take(encoded.indices)
        typed.note("spellings", **_example(texts, commonest, merged))


def _example(texts: Array, commonest: Array, among: Array) -> dict[str, list[str]]:
    return {"one": texts.filter(among)[:1].to_pylist(), "other": commonest.filter(among)[:1].to_pylist()}


def _spelling_keys(texts: Array) -> Array:
    return pc.utf8_lower(pc.replace_substring_regex(texts, r"[\s\p{Zs}]{2,}|[\t\n\x{a0}\x{3000}]", " "))

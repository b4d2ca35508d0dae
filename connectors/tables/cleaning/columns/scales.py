"""Gives number columns the unit and scale that a header, title or footnote states. Figures stay as written."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from connectors.tables.cells import matches
from connectors.tables.cleaning.columns import units
from connectors.tables.cleaning.columns.typed import Surroundings, Typed
from connectors.tables.cleaning.columns.units import Unit
from connectors.tables.cleaning.columns.vocabulary import NEUTRAL, UNSURE, measure_of, spaced, words
from connectors.tables.cleaning.labels import IDENTIFIER

MAX_STATEMENT_ROWS = 500  # a longer table lists records, not the lines of a statement
_UNIT_COLUMN = re.compile(r"section|units?|scale|magnitude|uom|unit_of_measure|(?:金額)?單位(?:_unit)?")
_OTHER_ROWS = r"(?i)\bper \w|\beps\b|%|\bratio\b|\bheadcount\b|^(number of|employees$)|每股|率$|人數"
_FILLERS = "(?: figures| are| is| shown| stated|單位)*"
_SIZE = words(
    "length height width depth distance altitude elevation thickness diameter size temp(?:erature)?", "[長高寬深溫]度"
)


@dataclass(frozen=True)
class _Table:
    columns: Sequence[Typed]
    stated: Sequence[tuple[Unit, str]]  # each unit, and the title or footnote that gives it
    aimed: set[str]  # the footnotes that name a column
    measures: Counter[str]  # of the columns that may be scaled


def give_units(columns: Sequence[Typed], around: Surroundings, chosen: Mapping[str, str]) -> None:
    figures = [column for column in columns if column.is_number and not column.unit and not column.percent]
    lines = [around.title, *_table_wide(columns, around), *around.footnotes] if figures else []
    stated = [(unit, line) for line in lines if line for unit in units.in_line(line)]
    stated = [(unit, line) for unit, line in stated if not (unit.is_letter and _SIZE.search(spaced(line)))]
    by_row = [] if stated else _scales_by_row(columns)
    measures = {it.name: _measure(it) for it in figures if _may_be_scaled(it)} if stated or by_row else {}
    names = [spaced(column.header) for column in figures]
    aimed = {
        line for unit, line in stated if line in around.footnotes and any(_is_named(it, line, unit) for it in names)
    }
    table = _Table(columns, stated, aimed, Counter(measures.values()))
    for column in (column for column in figures if column.name not in chosen):
        own = _own_units(column, around.header(column))
        if len({unit.scale for unit in own}) > 1:
            column.note("scale_open", said=[unit.written for unit in own])
        elif own:
            _give(column, own[0])
        # A title that says "in thousands" leaves room for a header that only names the currency.
        is_open = not own or (len(own) == 1 and own[0].scale == 1 and own[0].is_money and own[0].of != "元")
        if stated and is_open and column.name in measures:
            _share(column, own[0] if own else None, table)
        elif by_row and is_open and measures.get(column.name, "count") != "count":
            column.note("scale_by_row", rows=by_row)
    for column in columns:
        if column.name in chosen and column.is_number:
            column.unit = chosen[column.name]
            column.scale = next((it.scale for it in units.in_header(f"x ({column.unit})") if not it.is_letter), 1)


def _own_units(column: Typed, header: str) -> list[Unit]:
    found = units.in_header(header)
    if not (found and found[0].is_letter):
        return found
    # (m) is millions of money or of people, and otherwise likelier metres. (b) may mark a footnote.
    name, letter, measure = spaced(header), found[0].written.removeprefix("in "), _measure(column)
    is_bracketed, is_size = f"({letter})" in units.plain(header), _SIZE.search(name)
    if letter.lower() == "k" and not is_size and (is_bracketed or measure in ("money", "count")):
        return found
    if letter.lower() in ("m", "mm") and not is_size and (measure == "money" or (is_bracketed and measure == "count")):
        return found
    if letter == "b" or not is_bracketed:
        return []
    if not is_size and (measure == "money" or NEUTRAL.search(name) or letter in ("M", "MM")):
        column.note("scale_open", said=[header])
        return [Unit(letter)]
    return [Unit(letter, of=letter if letter != "B" else "")]


def _table_wide(columns: Sequence[Typed], around: Surroundings) -> list[str]:
    """A unit in the corner above the labels, or the same in every cell of a Unit column."""
    labels = [column for column in columns if pa.types.is_string(column.values.type)]
    found = [f"({around.header(columns[0])})"] if labels and labels[0] is columns[0] else []
    for column in labels:
        if _UNIT_COLUMN.fullmatch(column.name) and len(texts := column.values.unique()) == 1 and texts[0].is_valid:
            found.append(f"({texts[0].as_py()})")
    return [line for line in found if any(unit.scale > 1 for unit in units.in_line(line))]


def _scales_by_row(columns: Sequence[Typed]) -> list[str]:
    """The cells of a Unit column, or the section headings, where they give some rows a scale."""
    for other in columns:
        if _UNIT_COLUMN.fullmatch(other.name) and pa.types.is_string(other.values.type):
            texts = other.values.unique().drop_null()[:50].to_pylist()
            if any(unit.scale > 1 for text in texts for unit in units.in_line(f"({text})")):
                return list(texts[:4])
    return []


def _share(column: Typed, own: Unit | None, table: _Table) -> None:
    """Gives a column the table's unit if it plainly means that column, and a doubt if it may."""
    name, measure = spaced(column.header), "money" if own else _measure(column)
    beside = set(table.measures - Counter([_measure(column)]))
    stated = [(unit, line) for unit, line in table.stated if _is_excepted(name, line) == _is_exception(unit, line)]
    named = [(unit, line) for unit, line in stated if _is_named(name, line, unit) or _is_exception(unit, line)]
    fitting = named or [(unit, line) for unit, line in stated if _fits(unit, measure, beside)]
    if not fitting:
        return
    unit, line = max(fitting, key=lambda it: (it[0].scale, bool(it[0].of)))
    found = [it for it, _ in fitting if unit.scale == 1 or it.scale > 1 or not it.is_money or it.of == "元"]
    may_be_metres = unit.is_letter and unit.scale > 1000 and "money" not in (measure, measure_of(line))
    is_meant = not unit.is_money if measure == "count" else bool(measure) or "money" not in beside
    is_sure = (named or (is_meant and line not in table.aimed and not UNSURE.search(name))) and _agree(
        found, column, own
    )
    if unit.scale == 1:
        if is_sure and not own and measure in ("money", "neutral"):
            _give(column, unit)
    elif not is_sure or may_be_metres or (own and unit.is_money):
        column.note("scale_open", said=list(dict.fromkeys(it.written for it in found)))
    elif rows := _other_rows(column, table.columns):
        column.note("scale_not_for_all", said=[unit.written], rows=rows)
    else:
        _give(column, units.with_noun(unit, own) if own else unit)
        if column.scale > 1:
            column.note("scale", said=[unit.written])


def _fits(unit: Unit, measure: str, beside: set[str]) -> bool:
    if measure == "money":
        return unit.is_money or not unit.of
    if measure != "count" or unit.is_count:
        return True
    # Beside columns such as Online and Wholesale, one called Stores may hold money too.
    return "money" not in beside and (not unit.is_money or "" in beside)


def _agree(found: Sequence[Unit], column: Typed, own: Unit | None) -> bool:
    currencies = {it.currency for it in found} | {units.currency_code(column.currency), own.currency if own else ""}
    kinds = {(it.is_money, it.is_count) for it in found if it.of}
    return len({it.scale for it in found}) == 1 and len(currencies - {""}) < 2 and len(kinds) < 2


def _is_named(name: str, line: str, unit: Unit) -> bool:
    """As in "Staff in thousands" and "Revenue and costs are in £m", or by a mark that a header and a footnote share."""
    mark = re.match(r"[*†‡]+|[(\[]\w[)\]]|註 ?\d", line := spaced(line))
    if mark and re.search(rf"(?<![*†‡]){re.escape(mark[0])}\)?$", name):
        return True
    clause = re.split(r"[.;,。、:]", line.partition(spaced(unit.written))[0].rstrip("(:為 "))[-1]
    return bool(re.search(rf"(?<![a-z\d]){re.escape(name)}(?: and \w+)?{_FILLERS}$", clause))


def _exception(line: str) -> str:
    found = re.search(r"(?:except|other than|apart from) [^.;)]*|除[^外]*外|惟.*", spaced(line))
    return found[0] if found else ""


def _is_excepted(name: str, line: str) -> bool:
    return bool(name and re.search(rf"(?<![a-z\d]){re.escape(name.removesuffix('s'))}", _exception(line)))


def _is_exception(unit: Unit, line: str) -> bool:
    """As in "in millions, except shares in thousands"."""
    return 0 < _exception(line).count(written := spaced(unit.written)) == spaced(line).count(written)


def _other_rows(column: Typed, columns: Sequence[Typed]) -> list[str]:
    """The lines of a statement that are not in its unit, such as earnings per share."""
    if len(column.values) > MAX_STATEMENT_ROWS:
        return []
    for labels in (other.values for other in columns[:3] if pa.types.is_string(other.values.type)):
        if rows := labels.filter(pc.and_(matches(labels, _OTHER_ROWS), column.values.is_valid())).to_pylist():
            return list(rows[:3])
    return []


def _may_be_scaled(column: Typed) -> bool:
    measure = _measure(column)
    if column.percent or measure == "unscaled" or IDENTIFIER.search(column.name):
        return False
    if measure or not pa.types.is_integer(column.values.type):
        return True
    low, high = (end or 0 for end in pc.min_max(column.values).as_py().values())
    is_row_number = len(column.values) > 2 and (low, high) == (1, len(column.values)) == (
        1,
        len(column.values.unique()),
    )
    return not (1900 <= low <= high <= 2100 or is_row_number)


def _measure(column: Typed) -> str:
    """Money, a count, unscaled, neutral (such as a period), or empty if its header doesn't tell."""
    measure = measure_of(column.header)
    if column.currency and measure != "unscaled":
        return "money"
    return measure or ("neutral" if NEUTRAL.search(spaced(column.header)) else "")


def _give(column: Typed, unit: Unit) -> None:
    if unit.scale > 1 and column.multiplied:  # its cells said 1.2M, so the scale is in the figures already
        if column.multiplied < pc.not_equal(column.values.cast(pa.float64(), safe=False), 0).true_count:
            column.note("scale_open", said=[unit.written])
        unit = replace(unit, scale=1, size="")
    column.scale = unit.scale
    column.unit = unit.size if column.currency and unit.is_money else unit.words

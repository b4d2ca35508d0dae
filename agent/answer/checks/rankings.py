"""Checks "the highest", "second" and "most of them" against the other rows of the result."""

from collections.abc import Iterator

from agent.answer.cells import Cell, Row
from agent.answer.checks.statement import Mention, Statement
from agent.language.figures import figures_in
from agent.language.lexicon import lexicon
from agent.language.tokens import key
from agent.results import Rollup, Rows

ENDS = ("highest", "lowest", "worst", "best", "fastest")
PLACES = {"second": 2, "third": 3, "fourth": 4}
Standing = list[Row] | bool | None  # the rows that it ties with if it is so; False if it isn't; None if none can tell


def check_rankings(it: Statement, named: set[Row]) -> None:
    """`named` are the rows that the whole draft names or shows."""
    for word in it.of("claim") if it.results else ():
        if word.means(*ENDS):
            _check_end(it, word, named)
        elif word.means("majority", "minority"):
            _check_majority(it, word)
        elif word.means("next", "ordered", *PLACES) and not it.claims(*ENDS, within=it.clause(word)):
            _check_order(it, word)


def _subjects(it: Statement, word: Mention) -> list[Row]:
    """The rows that the word is said of: those of its clause, or else the nearest."""
    sentence = it.sentence(word)
    for stretch in (it.clause(word), range(sentence.start, word.start if it.cited else sentence.stop)):
        near = [m for m in it.of("name", "period", "figure", within=stretch) if m.rows and m.rows[0].data]
        if sets := [set(m.rows) for m in sorted(near, key=lambda m: abs(m.start - word.start))]:
            rows = sets[0]
            for others in [*sets[1:], set(it.used)]:
                rows = rows & others or rows
            return sorted(rows, key=lambda row: row.n)
    return [row for row in it.cited[:1] if row.data]


def _check_end(it: Statement, word: Mention, named: set[Row]) -> None:
    clause, subjects = it.clause(word), _subjects(it, word)
    place = next((n for name, n in PLACES.items() if it.claims(name, within=clause)), 1)
    counts = [m.value for m in it.of("number", within=clause) if len(it.between(m, word)) < 3]
    counts += [each.value for each in figures_in(it.rest) if word.start - 1 <= each.end and each.start <= word.end + 1]
    count = int(max([1, *counts]))  # "the top three"
    is_heading = count > 1 and word.means(it.results[0].shape.order)
    if not subjects and (is_heading or key(it.said(word))[0] in key(it.run.asked + it.results[0].meaning)):
        return
    each = [list(_standings(it, word, row, place, count)) for row in subjects]
    standings = [found for own in each for found in own]
    ties = min((found for found in standings if isinstance(found, list)), key=len, default=None)
    if it.claims("everywhere", within=clause) and not all([] in own for own in each):
        it.doubts.append(it.said(word))
        return
    if ties is not None and (set(ties) <= named or it.claims("tie")):
        # It holds by one of the figures beside it and not by another, and its words may mean either.
        it.doubts += [it.said(word)] * (False in standings and not _is_specific(it, word, subjects[0]))
        return
    is_loose = it.claims("qualified", within=it.sentence(word)) or it.claims("next", "not", within=clause)
    if not it.of("name", "period", "figure", within=clause):  # "it is the largest, ahead of the other"
        is_loose += it.claims("more", "fewer", within=it.sentence(word))
    owner, is_certain = (
        subjects[0].owner if subjects else "",
        bool(standings) and None not in standings and not is_loose,
    )
    denial = f"is tied with {ties[0].owner}. Say so" if ties else f"is not “{it.said(word)}”, by the result's own rows"
    it.deny("rankings", f"{owner} {denial}.", word, is_certain=is_certain)


def _standings(it: Statement, word: Mention, row: Row, place: int, count: int) -> Iterator[Standing]:
    """By each figure that the word may be about, among each set of rows that it may be meant of."""
    data, peers = (
        row.data,
        [other for other in it.rows if other.step is row.step and (other is row or _is_labelled(other))],
    )
    assert data
    # A whole doesn't compete with its parts, and the rows that were put together may hide a winner.
    is_lumped = any(Rollup.OTHERS in other.values for other in peers)
    peers = [other for other in peers if _rollups(other) == _rollups(row)]
    within = data.query.within if data.query else ()
    is_cut = data.truncated or bool(data.shape.limit and (len(peers) >= data.shape.limit or within))
    is_cut |= is_lumped
    labels = [n for n, cell in enumerate(row.cells) if cell.is_label]
    cells = _measured(it, word, row)
    if (len(peers) == 1 and not is_cut) or not cells:  # its query picked it out, or it is an extreme itself
        signs = ("max", "desc") if word.means("highest") else ("min", "order by")
        is_asked = set(key(it.said(word))) <= set(key(it.run.asked)) and not data.query
        is_picked = is_asked or any(sign in f"{data.columns} {data.sql.lower() * (not data.query)}" for sign in signs)
        yield [] if is_picked and row.n == 1 else None
        return
    groups = [[other for other in peers if other.values[n] == row.values[n]] for n in within or labels]
    groups = groups if within else [peers, *(group for group in groups if len(group) > 1)]
    for cell in cells:
        n, ends = row.cells.index(cell), _ends(it, word, cell)
        for end, group in ((end, group) for end in ends for group in groups):
            others = [other for other in group if other is not row and other.cells[n].is_figure]
            ahead = sum(
                other.values[n] > cell.value if end == "highest" else other.values[n] < cell.value for other in others
            )
            if not (ahead < count if count > 1 else ahead == place - 1):
                yield False
            elif is_cut and data.shape.order != end:  # the rows at that end were left out
                yield False if data.shape.order and len(cells) == len(ends) == 1 and data.query else None
            else:
                yield [other for other in others if other.values[n] == cell.value and count == place == 1]


def _is_specific(it: Statement, word: Mention, row: Row) -> bool:
    """Whether its measure is named or is the only one given. A typed query says itself what it ranked by."""
    is_named = any(len(it.between(word, m)) < 3 for m in it.of("measure", within=it.clause(word)))
    stated = {cell.heading.name for _, cell in it.figures(it.sentence(word)) if cell.row is row}
    return is_named or len(stated) < 2 or bool(row.data and row.data.query)


def _is_labelled(row: Row) -> bool:
    """The rows that have no owner are no owner's."""
    return all(cell.value is not None for cell in row.cells if cell.heading.role == "label")


def _rollups(row: Row) -> list[Rollup | None]:
    return [it if isinstance(it, Rollup) else None for it in row.values]


def _measured(it: Statement, word: Mention, row: Row) -> list[Cell]:
    """The row's figures that the word may be about: the one named or given beside it, or else any."""
    cells = [cell for cell in row.cells if cell.is_figure]
    cells = [cell for cell in cells if word.means("speed") and lexicon().hinted("duration", cell.heading.name)] or cells
    beside = [m for m in it.of("measure", within=it.clause(word)) if len(it.between(word, m)) < 3]
    named = [cell for cell in cells if any(m.means(cell.heading.name) for m in beside)]
    is_derived = any(cell.heading.role not in ("figure", "field") for cell in cells)
    stated = [cell for _, cell in it.figures(it.sentence(word)) if cell in cells]
    return [*named, *stated] if (named or stated) and not (is_derived and not stated) else cells


def _ends(it: Statement, word: Mention, cell: Cell) -> tuple[str, ...]:
    """Which end the word means. A first place is the smallest number, and the largest fall the most negative."""
    name, metric = cell.heading.name, it.run.catalog.metrics.get(cell.heading.name)
    bad, good = (lexicon().hinted(hint, name) for hint in ("bad", "good"))
    worse = metric.worse if metric and metric.worse else "higher" if bad > good else "lower" if good > bad else None
    if word.means("worst", "best") and worse:
        return ("highest",) if word.means("worst") == (worse == "higher") else ("lowest",)
    if word.means("speed") and it.claims("rose", within=it.clause(word)):
        return ("highest",) if word.means("fastest") else ("lowest",)
    if word.means("fastest") and lexicon().hinted("duration", name):
        return ("lowest",)
    if word.means("worst", "best", "fastest") or cell.value < 0 or lexicon().hinted("standing", name):
        return "highest", "lowest"
    return ("highest",) if word.means("highest") else ("lowest",)


def _check_order(it: Statement, word: Mention) -> None:
    """ "Followed by" and "came second" go by the order of the rows."""
    named = [(m, m.rows[0].n) for m in it.of("name", "period") if len(m.rows) == 1 and m.rows[0].data]
    later = [n for m, n in named if m.start > word.start and m.start in it.sentence(word)]
    place = next((n for name, n in PLACES.items() if word.means(name)), 1 if word.means("ordered") else 0)
    places = [row.n for row in _subjects(it, word)[:1]] if place > 1 or not later else list(dict.fromkeys(later))
    earlier = [n for m, n in named if m.start < word.start and n not in places]
    first = place or (earlier[-1] + 1 if earlier else max([2, *places[:1]]))
    if places != list(range(first, first + len(places))):
        it.doubts.append(it.said(word))


def _check_majority(it: Statement, word: Mention) -> None:
    subjects = _subjects(it, word)
    shares = [
        share for row in subjects for cell in row.cells if row.data and (share := _share(cell, row.data)) is not None
    ]
    if not any((share > 0.5) == word.means("majority") for share in shares):
        is_certain = bool(shares) and len(subjects) == 1 and len(it.of("name", within=it.sentence(word))) <= 1
        it.deny("rankings", f"The result's own rows deny “{it.said(word)}”.", word, is_certain=is_certain)


def _share(cell: Cell, data: Rows) -> float | None:
    if not cell.is_figure or cell.heading.role == "change":
        return None
    if cell.heading.style.percent:
        return float(cell.value)
    is_whole = (
        data.query
        and len(data.rows) > 1
        and not (data.truncated or data.explanation or data.query.limit or data.query.having)
    )
    whole = sum(row[data.headings.index(cell.heading)] or 0 for row in data.rows)
    return cell.value / whole if is_whole and whole and cell.heading.kind in ("count", "total") else None

"""Checks "the highest", "second" and "most of them" against the other rows of the result."""

from agent.answer.cells import Cell, Row
from agent.answer.checks.statement import Mention, Statement
from agent.language.figures import figures_in
from agent.language.lexicon import lexicon
from agent.language.tokens import key
from agent.results import Rows

PLACES = {"second": 2, "third": 3, "fourth": 4}


def check_rankings(it: Statement, rows: list[Row], named: set[Row]) -> None:
    """`named` are the rows that the whole draft names or shows."""
    for word in it.of("claim") if it.results else ():
        if word.means("highest", "lowest", "worst", "best"):
            _check_rank(it, word, rows, named)
        elif word.means("majority", "minority"):
            _check_majority(it, word, rows)
        elif word.means("next", *PLACES) and not any(
            other.means("highest", "lowest", "worst", "best") for other in it.of("claim", within=it.clause(word))
        ):
            _check_next(it, word, rows)


def subjects_of(it: Statement, word: Mention) -> list[Row]:
    """The rows that the word is said of: those of its clause, or else the nearest."""
    for stretch in (it.clause(word), it.sentence(word)):
        near = sorted(it.of("name", "period", "figure", within=stretch), key=lambda m: abs(m.start - word.start))
        if sets := [set(m.rows) for m in near if m.rows and isinstance(m.rows[0].step.result.data, Rows)]:
            rows = sets[0]
            for others in [*sets[1:], set(it.rows_used)]:
                rows = rows & others or rows
            return sorted(rows, key=lambda row: row.n)
    return it.rows[:1]


def columns_of(it: Statement, word: Mention, row: Row) -> list[Cell]:
    """The row's figures that the word may be about."""
    figures = [cell for cell in row.cells if cell.is_figure and cell.heading.role != "rank"]
    following = [m for m in it.of("measure", within=it.clause(word)) if len(it.between(word, m)) < 3]
    named = [cell for cell in figures if any(name == cell.heading.name for m in following for name, _ in m.keys)]
    is_plain = all(cell.heading.role in ("figure", "field") for cell in figures) and len(figures) > 1
    return (
        named
        if named and is_plain and row.step.result.data and getattr(row.step.result.data, "query", None)
        else figures
    )


def _check_rank(it: Statement, word: Mention, rows: list[Row], named: set[Row]) -> None:
    clause, subjects = it.clause(word), subjects_of(it, word)
    claims = [
        other for other in it.of("claim", within=it.sentence(word)) if other.start in clause or other.means("qualified")
    ]
    place = next((n for name, n in PLACES.items() for other in claims if other.means(name)), 1)
    near = it.text[max(clause.start, word.start - 9) : min(clause.stop, word.end + 7)]
    count = max((int(each.value) for each in figures_in(near) if each.value in range(2, 51)), default=1)
    is_loose = any(other.means("qualified", "next", "not") for other in claims)
    if not subjects:
        return None if count > 1 or it.of("number", within=clause) else it.doubt(word)
    verdicts = [_verdict(it, word, row, rows, place, count) for row in subjects]
    if any(verdict == [] for verdict in verdicts):
        return None
    tied = next((verdict for verdict in verdicts if isinstance(verdict, list)), None)
    if tied and (set(tied) <= named or any(other.means("tie") for other in it.of("claim"))):
        return None
    if is_loose or None in verdicts:
        return it.doubt(word)
    if tied:
        return it.fault("rankings", f"{subjects[0].owner} is tied with {tied[0].owner}. Say so.")
    return it.fault("rankings", f"The result's own rows deny that {subjects[0].owner} is “{it.said(word)}”.")


def _verdict(
    it: Statement, word: Mention, row: Row, rows: list[Row], place: int, count: int
) -> list[Row] | bool | None:
    """The rows that it ties with if it is so, False if it isn't, and None if the result can't tell."""
    data = row.step.result.data
    if not isinstance(data, Rows):
        return None
    query, peers = data.query, [other for other in rows if other.step is row.step]
    limit, order = (
        (query.limit, query.order if query.sort is not None else "") if query else (data.shape.limit, data.shape.order)
    )
    is_cut = data.truncated or bool(limit and (len(peers) >= limit or (query and query.within)))
    if len(peers) == 1 and not is_cut:  # it was picked by the query, or is an extreme itself
        kinds = " ".join(heading.name + heading.title for heading in row.headings) + data.sql.lower()
        signs = ("max", "desc") if word.means("highest") else ("min", " asc") if word.means("lowest") else ()
        return (
            []
            if any(sign in kinds for sign in signs)
            or (key(it.said(word)) and set(key(it.said(word))) <= set(key(it.run.asked)) and not query)
            else None
        )
    labels = [cell for cell in row.cells if cell.is_label]
    groups = [peers] if not (query and query.within) else []
    groups += [
        [other for other in peers if other.cell(cell.heading.name).value == cell.value]
        for cell in labels
        if len(labels) > 1
    ]  # type: ignore[union-attr]
    found: list[list[Row] | bool | None] = []
    for cell in columns_of(it, word, row):
        for end in _ends(it, word, cell):
            for group in (group for group in groups if len(group) > 1 or group is peers or not query or query.within):
                sign, n = 1 if end == "highest" else -1, list(row.headings).index(cell.heading)
                others = [other for other in group if other is not row and other.cells[n].is_figure]
                ahead = sum(sign * other.values[n] > sign * cell.value for other in others)
                is_placed = ahead < count if count > 1 else ahead == place - 1
                ties = [other for other in others if other.values[n] == cell.value and count == place == 1]
                is_seen = not is_cut or order == end or not query
                is_reversed = (
                    is_cut
                    and order
                    and order != end
                    and len(row.cells) - len(labels) == 1
                    and len(_ends(it, word, cell)) == 1
                )
                found.append(False if is_reversed or not is_placed else None if not is_seen else ties)
    if confirmed := [each for each in found if isinstance(each, list)]:
        return min(confirmed, key=len)
    return False if found and None not in found else [] if not found and is_cut and row.n == 1 else None


def _ends(it: Statement, word: Mention, cell: Cell) -> tuple[str, ...]:
    """Which end the word means. A first place is the smallest number, and the largest fall the most negative."""
    metric = it.run.catalog.metrics.get(cell.heading.name)
    if word.means("worst", "best") and metric and metric.worse:
        return ("highest",) if word.means("worst") == (metric.worse == "higher") else ("lowest",)
    is_place = lexicon().hinted("standing", cell.heading.name)
    if word.means("worst", "best") or is_place or cell.value < 0:
        return "highest", "lowest"
    return ("highest",) if word.means("highest") else ("lowest",)


def _check_next(it: Statement, word: Mention, rows: list[Row]) -> None:
    """ "Followed by" and "came second" go by the order of the rows."""
    named = [
        m.rows[0]
        for m in it.of("name", "period", within=it.sentence(word))
        if len(m.rows) == 1 and m.start > word.start
    ]
    place = next((n for name, n in PLACES.items() if word.means(name)), None)
    subjects = subjects_of(it, word)[:1] if place or not named else named
    earlier = [
        m.rows[0].n
        for m in it.of("name", "period")
        if len(m.rows) == 1 and m.start < word.start and m.rows[0] not in subjects
    ]
    first = place or (earlier[-1] + 1 if earlier else subjects[0].n if subjects and subjects[0].n > 1 else 0)
    places = list(dict.fromkeys(row.n for row in subjects))
    if not places or places != list(range(first, first + len(places))):
        it.doubt(word)


def _check_majority(it: Statement, word: Mention, rows: list[Row]) -> None:
    subjects = subjects_of(it, word)
    cells = [m.cell for m in it.of("figure", within=it.sentence(word)) if m.cell and m.cell.row in subjects] or [
        cell for row in subjects[:1] for cell in row.cells if cell.is_figure
    ]
    shares = []
    for cell in cells:
        data, n = cell.row.step.result.data, list(cell.row.headings).index(cell.heading)
        if cell.heading.style.percent and cell.heading.role != "change":
            shares.append(cell.value)
        elif (
            isinstance(data, Rows)
            and data.query
            and cell.heading.kind in ("count", "total")
            and len(data.rows) > 1
            and not (data.truncated or data.query.limit or data.query.having)
        ):
            shares.append(cell.value / (sum(row[n] or 0 for row in data.rows) or 1))
    if not any((share > 0.5) == word.means("majority") for share in shares):
        is_exact = shares and len(subjects) == 1 and len(it.of("name", within=it.sentence(word))) <= 1
        it.fault(
            "rankings", f"{subjects[0].owner} is {shares[0]:.0%} of the whole, which is not “{it.said(word)}”."
        ) if is_exact else it.doubt(word)

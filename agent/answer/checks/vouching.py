"""Finds the words that code can't vouch for. They make a statement the model's reading."""

from agent.answer.cells import Row
from agent.answer.checks.phrases import claims_in
from agent.answer.checks.statement import Statement
from agent.language.figures import figures_in
from agent.language.lexicon import lexicon
from agent.language.tokens import key, lowered
from connectors.documents.sentences import sentences
from connectors.projects.model import Project
from connectors.projects.statuses import category_of
from connectors.text import TOKEN, has_han, mentions, stems

MOST_ROWS = 60  # whose words a statement may use without citing them
STATES = {"to_do": "is_waiting", "in_progress": "is_active", "done": "is_done", "cancelled": "is_cancelled"}


def check_words(it: Statement) -> None:
    """Each word that is left must be the question's, the query's or the result's, or only hold a sentence together."""
    run, rows = it.run, it.used or it.rows[:MOST_ROWS]
    told = [run.asked, it.assumed, *(step.call.arguments for step in it.steps)]
    # An item that isn't named in full can't be told from the others, so its words vouch for nothing.
    cells = (cell for row in rows for cell in row.cells if not (row.project and cell.heading.name.endswith("_items")))
    told += [f"{cell.heading.title} {cell.value}" for cell in cells]
    for data in it.results:
        told += [data.meaning, data.sql, *data.notes, *(run.catalog.descriptions[name] for name in data.tables)]
    known = lowered(" ".join(map(str, told)).replace("_", " "))
    held = set(stems(known))
    new = [t for t in TOKEN.finditer(it.rest) if key(t[0]) not in lexicon().plain and not held >= set(stems(t[0]))]
    new = [t for t in new if len(t[0]) < 4 or key(t[0])[0] not in known]  # a column's name may run its words together
    it.doubts += [token[0] for token in new]
    if not (len(new) == 1 and has_han(new[0][0])):  # one character can't turn a claim round
        it.unknown = [token.start() for token in new]

    unchecked = [*it.claims("cause"), *(word for word in it.claims("loaded") if not mentions(known, it.said(word)))]
    unchecked += it.claims("sole") if all(data.total != 1 for data in it.results) else []
    has_none = any(value in (0, None) for row in it.used for value in row.values)
    if it.claims("not") and not (has_none or any(row.project for row in rows) or lexicon().cued("negation", known)):
        is_answer = ".,，"  # "No, it had 5."
        words = (word for word in it.claims("not") if it.text[word.end : word.end + 1] not in is_answer)
        unchecked += [word for word in words if not it.claims("more", "fewer", "rose", "fell", within=it.clause(word))]
    it.doubts += map(it.said, unchecked)


def check_states(it: Statement) -> None:
    """ "Done", "blocked" and the like must be what the cited rows say."""
    rows = it.used or it.rows
    if not (words := [word for word in it.of("claim", "measure", "name") if _states(it.said(word))]):
        return
    own = set().union(*(_states_of(row) for row in rows), *(_states(data.meaning) for data in it.results))
    for word in words:
        states, clause = _states(it.said(word)), it.clause(word)
        # A figure beside it is checked as a figure, and a date makes it a plan.
        is_counted = any(it.touches(word, m) for m in it.of("figure", "number")) or it.rest[word.end :][:1] == ":"
        is_planned = any(m.means("due") or m.kind == "period" for m in it.of("name", "period", within=clause))
        if word.cell or is_counted or (is_planned and "is_done" in states):
            continue
        is_denied = any(other.start < word.start for other in it.claims("not", within=clause))
        items = {value for m in it.of("name", within=it.sentence(word)) if m.means("item") for _, value in m.keys}
        project = rows[0].project if len(rows) == 1 else None
        near = it.text[max(word.start - 24, clause.start) : min(word.end + 7, clause.stop)]
        is_of_items = project and (items or lexicon().cued("items", near) or states & {"is_overdue", "is_blocked"})
        allowed = _item_states(project, items) | (set() if items else own) if project and is_of_items else own
        if bool(states & allowed) == is_denied:
            is_plain = bool(project) and not items and (is_denied or not is_of_items) and "is_paused" not in states
            is_plain &= not (project and _speaks_of_an_item(project, it.text[clause.start : word.start]))
            it.deny("statuses", f"The tracker denies “{it.said(word)}” there.", word, is_certain=is_plain)


def source_of(it: Statement, passages: list[Row]) -> tuple[Row, str] | None:
    """The sentence that a paraphrase seems to stand for. None if the statement is the source's own words."""
    words, typed = set(stems(it.text)), {m.value for m in it.of("number") if m.piece}

    def fit(found: tuple[Row, str]) -> tuple[int, float]:
        held = {figure.value for figure in figures_in(found[1])}
        return len(typed & held), len(words & {*stems(found[1])}) - len(found[1]) / 200

    lines = [(row, sentences(line)) for row in passages for line in row.values[0].splitlines()]
    found = [(row, " ".join(each[n : n + size])) for size in (1, 2) for row, each in lines for n in range(len(each))]
    if any(key(text) == key(it.text) for _, text in found):
        return None
    best = max(found, key=fit, default=(passages[0], ""))
    # In another language, nothing may say which sentence it is.
    return best if fit(best) > (0, 1) else (passages[0], passages[0].values[0])


def _states(text: str) -> set[str]:
    return {name for name in claims_in(text) if name.startswith("is_")}


def _states_of(row: Row) -> set[str]:
    if row.project:
        return _states(row.project.status) or {STATES[category_of(row.project.status) or "in_progress"]}
    cells = [cell for cell in row.cells if cell.value is not False]
    texts = [str(cell.value if isinstance(cell.value, str) else cell.heading.title) for cell in cells]
    categories = {STATES[category] for text in texts if len(text) < 30 and (category := category_of(text))}
    return _states(" ; ".join(texts)) | categories


def _speaks_of_an_item(project: Project, text: str) -> bool:
    """In the writer's own words for it."""
    own = set(stems(text)) - set(stems(project.name))
    return any(len(own.intersection(stems(item.name))) > 1 for item in project.open)


def _item_states(project: Project, named: set[object]) -> set[str]:
    """Of the named items, or of any."""
    listed = [("is_overdue", item) for item in project.overdue] + [("is_blocked", item) for item in project.blocked]
    listed += [(state, item) for item in project.open for state in {STATES[item.category], *_states(item.status)}]
    states = {state for state, item in listed if not named or named & {item.name, item.key}}
    return states | ({"is_done"} if project.done and not named else set())

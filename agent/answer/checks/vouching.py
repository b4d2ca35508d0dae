"""Decides whether code can vouch for the words that are left, or must mark them as the model's reading."""

import re

from agent.answer.cells import Row
from agent.answer.checks.statement import TAKEN, Statement
from agent.language.figures import figures_in
from agent.language.lexicon import lexicon
from agent.language.tokens import key, lowered
from connectors.documents.sentences import sentences
from connectors.projects.model import Project
from connectors.projects.statuses import category_of
from connectors.text import TOKEN, has_han, stems

FREE_WORDS = 1  # that neither the question nor the results hold; a Chinese word counts as two characters
STATES = {"to_do": "is_waiting", "in_progress": "is_active", "done": "is_done", "cancelled": "is_cancelled"}
# A paraphrase that has one of these must have it where its passage does.
TURNING = (
    ("not",),
    ("more", "at_least"),
    ("fewer", "at_most"),
    ("rose",),
    ("fell",),
    ("before",),
    ("after",),
    ("must",),
)


def check_words(it: Statement) -> None:
    """Of a statement about rows or projects."""
    rows, run = it.rows_used, it.run
    told = [run.asked, it.assumed, *(f"{data.meaning} {data.sql}" for data in it.results)]
    told += [str(value) for row in rows for value in (*row.values, *(heading.title for heading in row.headings))]
    told += [f"{step.call.arguments}" for step in it.steps]
    tables = [run.catalog.tables[name] for data in it.results for name in data.tables]
    told += [
        f"{run.catalog.settings_of(table).description} {' '.join(column.name for column in table.columns)}"
        for table in tables
    ]
    known = " ".join(told).replace("_", " ")
    _doubt_new_words(it, known)
    for word in it.of("claim"):
        is_told = set(key(it.said(word))) <= set(key(known))
        is_zero = any(cell.value in (0, None) for row in rows for cell in row.cells) or any(
            not data.rows for data in it.results
        )
        is_comparing = any(
            other.means("more", "fewer", "rose", "fell") for other in it.of("claim", within=it.clause(word))
        )
        if (
            word.means("cause")
            or (word.means("loaded") and not is_told)
            or (
                word.means("not")
                and not (is_zero or is_comparing or lexicon().cued("negation", known) or (rows[:1] and rows[0].project))
            )
        ):
            it.doubt(word)
    for project in {
        row.project.name: row.project for row in rows or [r for m in it.of("name") for r in m.rows] if row.project
    }.values():
        _check_status(it, project)


def check_paraphrase(it: Statement, passages: list[Row]) -> tuple[Row, str] | None:
    """Gives the source's own words for it, if they aren't the statement's."""
    words = set(_content(it.text))
    typed = [mention.value for mention in it.of("number") if mention.piece]

    def fit(text: str) -> tuple[int, int]:
        held = {figure.value for figure in figures_in(text)}
        return sum(value in held for value in typed), len(words & set(stems(text)))

    lines = [(row, line) for row in passages for line in row.values[0].splitlines()]
    stretches = [
        (row, " ".join(parts[n : n + size]))
        for size in (1, 2)
        for row, line in lines
        if (parts := sentences(line))
        for n in range(len(parts))
    ]
    if not stretches:
        return None
    row, text = max(stretches, key=lambda each: (fit(each[1])[0], fit(each[1])[1] - len(each[1]) / 400))
    about = " ".join(str(value) for value in row.values[1:] if value)
    before = len(it.doubts)
    _doubt_new_words(it, f"{text} {about}", free=0)
    ours, theirs = (
        [name for name, phrases in lexicon().claims.items() if _has(each, phrases)] for each in (it.text, text)
    )
    if fit(text)[0] < len(typed) or any(bool({*group} & {*ours}) != bool({*group} & {*theirs}) for group in TURNING):
        it.doubt(text)
    if [value for value in dict.fromkeys(figure.value for figure in figures_in(text)) if value in typed] != list(
        dict.fromkeys(typed)
    ):
        it.doubt(text)
    for mention in it.of("claim", "number"):
        if (
            not mention.piece
            and not set(stems(it.said(mention))) <= set(stems(f"{text} {about}"))
            and not mention.means("not", "total")
        ):
            it.doubt(mention)
    if len({figure.value for figure in figures_in(text)} - {1}) > len(typed) > 0 and lowered(it.text).strip(
        " .。"
    ) not in lowered(text):
        it.doubt(text)  # it may have taken the wrong one
    return (row, text) if len(it.doubts) > before else None


def _has(text: str, phrases: list[str]) -> bool:
    text = lowered(text)
    return any(
        it in text and (not it.isascii() or re.search(rf"(?<![a-z]){re.escape(it)}(?![a-z])", text))
        for it in map(lowered, phrases)
    )


def _content(text: str) -> list[str]:
    return [
        word for token in TOKEN.findall(lowered(text)) if key(token) not in lexicon().plain for word in stems(token)
    ]


def _doubt_new_words(it: Statement, known: str, free: int = FREE_WORDS) -> None:
    held = set(stems(known))
    tokens = (token for token in TOKEN.finditer(it.rest.replace(TAKEN, " ")) if key(token[0]) not in lexicon().plain)
    new = [token for token in tokens if not held.issuperset(stems(token[0]))]
    is_name = any(
        it.text[token.start()].isupper() and it.text[: token.start()].rstrip(" -•")[-1:] not in ("", ".", ":")
        for token in new
    )
    if is_name or sum(0.5 if has_han(token[0]) else 1 for token in new) > free + 0.5:
        it.doubt(" ".join(token[0] for token in new))


def _check_status(it: Statement, project: Project) -> None:
    own = {name for name, phrases in lexicon().claims.items() if key(project.status) in map(key, phrases)}
    own = own or {STATES.get(category_of(project.status) or "in_progress", "")}
    counts = {"is_overdue": len(project.overdue), "is_blocked": len(project.blocked), "is_done": project.done}
    for word in it.of("claim", "measure", "name"):
        states = {
            name
            for name, phrases in lexicon().claims.items()
            if name.startswith("is_") and lowered(it.said(word)) in map(lowered, phrases)
        }
        clause = it.clause(word)
        if (
            not states
            or it.of("figure", within=clause)
            or (word.kind == "measure" and it.text[word.end : word.end + 1] in ":：")
        ):
            continue
        is_denied = any(other.means("not") and other.start < word.start for other in it.of("claim", within=clause))
        of_items = lexicon().cued("items", it.text[clause.start : clause.stop]) or any(
            ("item", value) in m.keys for m in it.of("name", within=it.sentence(word)) for _, value in m.keys
        )
        counted = [bool(count) for name, count in counts.items() if name in states and (of_items or name != "is_done")]
        if (bool(states & own) or any(counted)) != is_denied:
            continue
        is_exact = (
            not of_items and (is_denied or bool({"is_done", "is_cancelled", "is_waiting"} & (states | own)))
        ) or (is_denied and any(counted))
        if is_exact and len(it.rows_used) <= 1:
            it.fault(
                "statuses",
                f"The tracker denies “{it.text[clause.start : clause.stop].strip()}”: the status is {project.status or 'blank'}.",
            )
        else:
            it.doubt(word)

"""Decides whether code can vouch for the words that are left, or must mark them as the model's reading."""

from agent.answer.cells import Row
from agent.answer.checks.phrases import claims_in, schema_of
from agent.answer.checks.statement import Statement
from agent.language.figures import figures_in
from agent.language.lexicon import lexicon
from agent.language.tokens import key, lowered
from connectors.documents.sentences import sentences
from connectors.projects.model import Project
from connectors.projects.statuses import category_of
from connectors.text import TOKEN, has_han, stems

MOST_ROWS = 60  # whose words a statement may use without citing them
STATES = {"to_do": "is_waiting", "in_progress": "is_active", "done": "is_done", "cancelled": "is_cancelled"}
# A paraphrase must have one of each of these just where its passage does.
TURNS = ({"not"}, {"more", "at_least"}, {"fewer", "at_most"}, {"rose"}, {"fell"}, {"before"}, {"after"}, {"must"})


def check_words(it: Statement) -> None:
    """Of a statement about rows or projects. One new word is let pass, unless it is a name."""
    run, rows = it.run, it.used
    told = [run.asked, it.assumed, *(step.call.arguments for step in it.steps), *(data.meaning for data in it.results)]
    told += [
        each
        for row in it.rows[:MOST_ROWS] + rows
        for each in (*row.values, *(heading.title for heading in row.headings))
    ]
    told += [run.catalog.table_settings[name].description for data in it.results for name in data.tables]
    known = " ".join(map(str, [*told, schema_of(it.steps, it)])).replace("_", " ")
    _doubt_new_words(it, known, free=1)
    it.doubts += [it.said(word) for word in it.claims("cause")]
    it.doubts += [it.said(word) for word in it.claims("loaded") if not set(key(it.said(word))) <= set(key(known))]
    it.doubts += [it.said(word) for word in it.claims("sole") if all(data.total != 1 for data in it.results)]
    has_none = any(value in (0, None) for row in rows for value in row.values) or not all(
        data.rows for data in it.results
    )
    projects = {row.project for row in rows or it.rows if row.project}
    if not (has_none or projects or lexicon().cued("negation", known)):
        negations = (
            word for word in it.claims("not") if not it.claims("more", "fewer", "rose", "fell", within=it.clause(word))
        )
        it.doubts += [it.said(word) for word in negations if it.text[word.end : word.end + 1] not in ".,，"]
    for project in projects if len(projects) == 1 else ():
        _check_status(it, project)
    it.doubts += [it.said(word) for word in it.claims(*STATES.values()) if len(projects) > 1]


def check_paraphrase(it: Statement, passages: list[Row]) -> tuple[Row, str] | None:
    """Gives the source's own words for it, if they aren't the statement's."""
    words, typed = set(stems(it.text)), list(dict.fromkeys(m.value for m in it.of("number") if m.piece))

    def fit(text: str) -> tuple[int, float]:
        return len({*typed} & {figure.value for figure in figures_in(text)}), len(words & {*stems(text)}) - len(
            text
        ) / 200

    lines = [(row, sentences(line)) for row in passages for line in row.values[0].splitlines()]
    stretches = [
        (row, " ".join(parts[n : n + size])) for size in (1, 2) for row, parts in lines for n in range(len(parts))
    ]
    if not stretches:
        return None
    row, text = max(stretches, key=lambda each: fit(each[1]))
    if " ".join(key(it.text)) in " ".join(key(text)) and len(key(it.text)) > 0.6 * len(key(text)):
        return None
    about = " ".join(str(value) for value in row.values[1:] if value)
    _doubt_new_words(it, f"{text} {about}", free=0)
    ours, theirs = claims_in(it.text, it), claims_in(text, it)
    held = list(dict.fromkeys(figure.value for figure in figures_in(text) if figure.value != 1 or 1 in typed))
    is_turned = (
        any(bool(turn & ours) != bool(turn & theirs) for turn in TURNS) or not ours - {"total", "idle"} <= theirs
    )
    if is_turned or (typed and typed != held):  # of two figures in a sentence, it may have taken the wrong one
        it.doubts.append(it.text)
    return (row, text) if it.doubts else None


def _doubt_new_words(it: Statement, known: str, free: int) -> None:
    held, text = set(stems(known)), lowered(known)  # a column's name may run its words together
    new = [t for t in TOKEN.finditer(it.rest) if key(t[0]) not in lexicon().plain and not held.issuperset(stems(t[0]))]
    new = [t for t in new if len(t[0]) < 4 or key(t[0])[0] not in text]
    starts = ("", ".", ":")
    has_name = any(it.text[t.start()].isupper() and it.text[: t.start()].rstrip(" -•")[-1:] not in starts for t in new)
    if has_name or sum(0.5 if has_han(t[0]) else 1 for t in new) > free + 0.5:  # a Chinese word is about two characters
        it.doubts.append(" ".join(t[0] for t in new))


def _check_status(it: Statement, project: Project) -> None:
    """A word for a state is said of the project or of its items, and a figure beside it is checked as a figure."""
    own = {name for name in claims_in(project.status, it) if name.startswith("is_")}
    own = own or {STATES[category_of(project.status) or "in_progress"]}
    counts = {"is_overdue": len(project.overdue), "is_blocked": len(project.blocked), "is_done": project.done}
    for word in it.of("claim", "measure", "name"):
        states, clause = {name for name in claims_in(it.said(word), it) if name.startswith("is_")}, it.clause(word)
        if (
            not states
            or word.cell
            or any(it.touches(word, m) for m in it.of("figure", "number"))
            or it.rest[word.end : word.end + 1] == ":"
        ):
            continue
        said = it.text[clause.start : clause.stop].strip()
        is_denied = any(other.start < word.start for other in it.claims("not", within=clause))
        items = [value for m in it.of("name", within=it.sentence(word)) if m.means("item") for _, value in m.keys]
        is_of_items = (
            bool(items)
            or lexicon().cued("items", it.text[max(word.start - 24, clause.start) : word.end + 7])
            or "is_overdue" in states
        )
        is_so = bool(states & own) or any(counts.get(name) for name in states if is_of_items or name != "is_done")
        if items:  # each item has a state of its own
            listed = {"is_overdue": project.overdue, "is_blocked": project.blocked, "is_done": ()}
            sets = [
                {each for item in listed[name] for each in (item.name, item.key)} for name in states & listed.keys()
            ]
            is_so = all(names & {*items} for names in sets) and (
                bool(sets) or bool({*items} & {*(i.name for i in project.open)})
            )
        if is_so == is_denied:
            is_certain = is_denied or (
                not is_of_items and bool({"is_done", "is_cancelled", "is_waiting"} & (states | own))
            )
            it.deny("statuses", f"The tracker denies “{said}”.", is_certain=is_certain and not items)

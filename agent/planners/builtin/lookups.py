"""Reads a clause as a question about a project, or about what the documents say."""

from agent.catalog.catalog import WORK_ITEMS
from agent.catalog.linker import Span, says
from agent.language.tokens import key
from agent.language.workplace.phrases import phrases_in
from agent.planners.builtin.clause import QUANTITIES, RANKS, WEAK, Setting
from agent.planners.builtin.goals import Define, Goal, Measure, NotUnderstood, Status
from agent.planners.builtin.inquiries import asks_for_a_rule, read_citation, read_inquiries

_ASKING = (*WEAK, "and", "what", "which", "who", "now", "what_is", *QUANTITIES, "how_long")
_ABOUT_PROJECTS = (*_ASKING, "or", "project", "status", "detail", "topic", "fixing", "modal", "problem")
_ABOUT_DOCUMENTS = (*_ASKING, "define", "modal")


def read_status(spans: list[Span], text: str, last: Goal | None, setting: Setting, *, continues: bool) -> list[Status]:
    """Empty if the clause isn't about a project."""
    names_project = says(spans, "project") or any(span.linked("project") for span in spans)
    if not names_project and asks_for_a_rule(text[spans[0].start : spans[-1].end]):
        return []
    content = _without_antecedent([span for span in spans if _names_something(span)], last)
    names_another = isinstance(last, Status) and _only_names(spans, continues)
    asks_more = isinstance(last, Status) and not content and says(spans, "detail") and says(spans, "pronoun")
    if not (names_another or asks_more or _is_about_projects(spans, content, setting)):
        return []
    if not content:
        return [_status_of(last)]
    projects = [span for span in content if span.linked("project")]
    extra = [span for span in content if span not in projects]
    if not extra:
        return [Status(name=span.linked("project")[0].name) for span in projects]
    # Strange words beside one project's name may be the rest of a longer name.
    if len(projects) > 1 or (projects and not all(span.is_unknown for span in extra)):
        raise NotUnderstood("unplaced_words", *(span.text for span in extra))
    if dated := [span.text for span in content if span.period and not span.number]:
        raise NotUnderstood("unplaced_words", *dated)  # a tracker holds only today's status
    values = [span for span in content if span.linked("value")]
    rest = [span for span in content if span not in values and not (span.linked("column") or span.linked("metric"))]
    is_topic = says(spans, "topic", "fixing")
    if len(values) == 1 and not rest and not values[0].linked("value", WORK_ITEMS):
        if not says(spans, "project", "topic", "fixing"):
            raise NotUnderstood("not_a_question")  # "how is the north going?" could mean any figure
        return [Status(about=values[0].linked("value")[0].value)]
    if len(content) == 1 and setting.is_measure(content[0]) and not says(spans, "project", "fixing"):
        raise NotUnderstood("not_a_question")
    name = text[content[0].start : content[-1].end]
    return [Status(about=name) if is_topic and not _is_part_of_a_name(content, setting) else Status(name=name)]


def read_lookup(spans: list[Span], text: str, last: Goal | None, setting: Setting, failure: NotUnderstood) -> Define:
    """`failure` is why the clause is no measure. It stands if the clause is more likely about tables."""
    if setting.has_documents and (cited := read_citation(spans, text, setting.catalog.glossary, failure)):
        return cited
    definition = asks_definition(spans)
    if definition and not _without_antecedent([span for span in spans if _is_term(span)], last):
        if isinstance(last, Measure) and last.top:
            return Define(definition=True, of=last)
        if isinstance(last, Define):
            return last
        raise failure
    if not setting.has_documents and failure.words:
        raise failure
    earlier = last if isinstance(last, Define) else None
    return read_inquiries(spans, text, earlier, setting.catalog.glossary, failure, definition=definition)


def term_asked_about(spans: list[Span], text: str) -> list[Span]:
    """In "they keep saying ABC, what is that?" the story only serves to bring up the one quoted word or acronym."""
    pauses = [n for n, span in enumerate(spans[:-1]) if span.plays("break")]
    story, asked = (spans[: pauses[-1]], spans[pauses[-1] :]) if pauses else ([], [])
    is_bare = not any(map(_is_term, asked)) and says(asked, "define", "what_is")
    if not is_bare or says(story, "what", "which", "what_is", *QUANTITIES, *RANKS):
        return []
    marks = [n for n, mark in enumerate(text) if mark in '"“”「」']
    quoted = [span for span in story if len(marks) == 2 and marks[0] < span.start < marks[1]]
    acronyms = [span for span in story if span.text.isupper() and len(span.text) > 1]
    term = quoted or (acronyms if len(acronyms) == 1 else [])
    return [*term, Span("", len(text), len(text), frozenset({"define"}))] if term else []


def asks_definition(spans: list[Span], *, averages: bool = True) -> bool:
    """The word "mean" may ask for either. Without `averages`, it is taken for the figure."""
    if not averages and says(spans, "avg"):
        return False
    words = [span for span in spans if not span.plays("break")]
    # "What are visits?" asks for a meaning; "what are the visits?" asks for a figure.
    bare = len(words) == 2 and says(words, "what_is")
    return bare or says(spans, "define")


def _is_about_projects(spans: list[Span], content: list[Span], setting: Setting) -> bool:
    ranks = any(span.plays(*RANKS) and not span.plays("detail") for span in spans)
    if ranks or says(spans, "define") or (says(spans, *QUANTITIES) and any(map(setting.is_measure, content))):
        return False
    if any(span.linked("project") for span in content):
        return says(spans, "status", "detail", "project", "fixing") or all(span.linked("project") for span in content)
    is_named = bool(content) and (_is_part_of_a_name(content, setting) or all(span.text.isupper() for span in content))
    in_tables = any(link.table not in ("", WORK_ITEMS) for span in content for link in span.links)
    if says(spans, "status", "fixing") or (says(spans, "detail") and is_named and not in_tables):
        return True
    return says(spans, "project") and not any(span.plays("optional") or suggests_a_rule(span) for span in content)


def _names_something(span: Span) -> bool:
    return bool(span.linked("project")) or not span.plays(*_ABOUT_PROJECTS) or _is_code(span)


def _is_term(span: Span) -> bool:
    return not span.plays(*_ABOUT_DOCUMENTS) or _is_code(span) or bool(span.linked("metric"))


def _is_code(span: Span) -> bool:
    """Whether a word such as "IT" is written as a name."""
    return span.text.isupper() and len(span.text) > 1 and span.plays("filler", "pronoun") and span.text != "OK"


def _only_names(spans: list[Span], continues: bool) -> bool:
    """Whether a clause after a project question offers nothing but another name."""
    asks = says(spans, "what", "which", "who", *QUANTITIES, "define", "how_long", *RANKS)
    measures = any(span.period or span.linked("metric") for span in spans)
    return not (asks or measures) and (continues or any(not span.roles for span in spans))


def _is_part_of_a_name(content: list[Span], setting: Setting) -> bool:
    words = {word for span in content for word in key(span.text)}
    return any(words <= set(key(name)) for name in setting.catalog.projects)


def _without_antecedent(content: list[Span], last: Goal | None) -> list[Span]:
    """Drops the noun of "that region", when regions have just been ranked."""
    ranked = last if isinstance(last, Measure) else last.of if last else None
    if not (ranked and ranked.top) or not content:
        return content
    names = (*ranked.group_by, ranked.metric)
    repeats = (any(link.name in names and link.kind != "value" for link in span.links) for span in content)
    return [] if all(repeats) else content


def _status_of(last: Goal | None) -> Status:
    match last:
        case Status():
            return last
        case Measure(top=top) if top:
            return Status(of=last)
        case Measure(of=Measure() as ranked) | Define(of=Measure() as ranked):
            return Status(of=ranked)
        case Measure(filters=filters) if sum(map(len, filters.values())) == 1:
            return Status(about=next(iter(filters.values()))[0])
        case Define(definition=True):
            return Status(about=last.wording)
    raise NotUnderstood("not_a_question")


def suggests_a_rule(span: Span) -> bool:
    if span.plays("by", "topic") or span.linked("metric") or span.linked("column"):
        return False
    return span.plays("modal", "optional", "how_long") or any(it.is_a("bounds") for it in phrases_in(span.text))

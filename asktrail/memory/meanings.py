"""Gives a lesson its typed form, and tries that on the asker's data. Nothing here keeps anything."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from agent.catalog.linker import Link, Span, says
from agent.catalog.profiles.naming import spaced
from agent.catalog.taught import Taught
from agent.direct import Lookups
from agent.language.lexicon import Language
from agent.language.tokens import key
from agent.language.wording.voice import Voice
from agent.memory.corrections import dates_named
from agent.memory.lessons import Lesson
from agent.memory.mentions import mentions_of
from agent.planners.builtin.clause import AGGREGATES, QUANTITIES, RANKS, WEAK
from agent.planners.builtin.conversation import understand
from agent.planners.builtin.corrections import conditions_for, counts_for
from agent.planners.builtin.goals import Measure, NotUnderstood, Unclear
from agent.query.defaults import governs
from agent.query.joins import Joinable
from agent.query.notation import notation
from agent.query.plan import Aggregate, Arithmetic, Condition, Declared, Query, Value, fields_in, walk
from agent.query.words import Words
from agent.results import Call, Passages, Rows
from agent.run import Run
from agent.tools.shortfalls import gap_sentences, missing_sentence
from asktrail.memory.arithmetic import formula_in
from asktrail.memory.refusals import Refused
from audit.state.memories import Kind, Memory, Mention
from audit.state.threads import Turn
from connectors.outcomes import Kind as SourceKind
from connectors.outcomes import Outcome
from connectors.text import mentions

Arguments = dict[str, Any]  # of query_metric
MAX_READINGS = 4
_FUNCTION_WORDS = (
    "glue",
    "pronoun",
    "and",
    "or",
    "not",
    "by",
    "what",
    "which",
    "who",
    *QUANTITIES,
    *RANKS,
    *AGGREGATES,
)
_WITHIN = re.compile(r"(?i) (?:in|from|towards?|for) (?:the )?(\w+(?: \w+)?)$")  # "…cancelled orders in revenue"
_FORMULA = re.compile(r"(?i)\b(?:sum|avg|count|count_distinct|median|min|max) ?\(")


class Meanings:
    def __init__(
        self, run: Run, language: Language, ask_model: Callable[[str], Arguments | None] = lambda _: None
    ) -> None:
        """`ask_model` gives the one query with which a model answers a question, if there is a model and it does."""
        run.await_sources()
        self._run, self._lookups, self._ask_model = run, Lookups(run), ask_model
        self._say = Voice(language, __package__)
        self._language = language

    @property
    def _words(self) -> Words:
        return Words(Voice(self._language), self._run.catalog)

    def of(self, lesson: Lesson, last_tables: Sequence[str] = ()) -> Memory:
        """Raises `Refused`. `last_tables` are those of the answer that it follows."""
        if lesson.form == "date":
            return self._date(lesson, last_tables)
        if lesson.form in ("only", "without"):
            return self._default(lesson, last_tables)
        spans = self._run.link(lesson.words)
        if all(it.period or it.number or (it.plays(*_FUNCTION_WORDS) and not it.links) for it in spans):
            raise self._refused("everyday_words", lesson.words)
        if key(lesson.words) == key(lesson.meaning):
            raise self._refused("circular", lesson.words)
        memory = self._definition("preference" if lesson.form == "preference" else "name", lesson)
        if lesson.wording in ("loose_definition", "swap") and _is_a_statement(
            spans, self._run.link(lesson.meaning), memory
        ):
            raise self._refused("only_a_statement", lesson.words)
        return memory

    def _tried(self, arguments: Arguments) -> Rows:
        """With no default, so that none is built into what is kept."""
        self._run.sources.cataloguer.teach(Taught())
        result, language = self._lookups.call(Call("query_metric", arguments)), self._language
        if isinstance(result.data, Rows) and result.data.query:
            return result.data
        why = [result.message, *gap_sentences(result.gaps, self._run.sources.listed, language)]
        why += [missing_sentence(result.missing, language)] if result.missing else []
        raise self._refused("does_not_run", self._say.join(why, "space"))

    def _definition(self, kind: Kind, lesson: Lesson) -> Memory:
        words, meaning = lesson.words, lesson.meaning
        if _FORMULA.search(meaning):
            return self._measured(kind, words, meaning, self.query({"metric": meaning}), is_figure=True)
        reads = self._asking(meaning, without=words).question
        spans = [it for it in self._run.link(reads) if it.links or not it.plays(*WEAK, "and", "or")]
        if named := self._named(kind, words, reads, spans):
            return named
        if "/" in (ratio := formula_in(reads, self._counted)):  # of some rows to others, and not of their worth
            return self._measured(kind, words, reads, self.query({"metric": ratio}), is_figure=True)
        try:
            query, is_by_model = self._reading_of_phrase(reads, words), False
        except Refused:
            if formula := formula_in(reads, lambda it: self._figure(it, words)):
                return self._measured(kind, words, reads, self.query({"metric": formula}), is_figure=True)
            if lesson.is_bare:
                raise
            if quoted := self._quoted(kind, words, reads):
                return quoted
            if not (arguments := self._ask_model(reads)):
                raise
            query, is_by_model = self.query(arguments), True
        if len(spans) == 1 and (count := self._count_of(reads)) and not count.conditions:
            # By itself, a word for a table's rows may be read as their worth.
            return Memory(kind, words, reads, mentions_of(count, self._run.catalog), {"reads": reads})
        counts = says(spans, *QUANTITIES) or says(self._run.link(words), *QUANTITIES)
        memory = self._measured(kind, words, reads, query, is_figure=counts)
        if is_by_model and "reads" in memory.body and (where := query.sources[0].where):
            memory = replace(memory, body=memory.body | {"where": self._written(where)})
        return memory

    def _named(self, kind: Kind, words: str, reads: str, spans: list[Span]) -> Memory | None:
        """Where the meaning is a name that the data has, a list of one column's values, or a period."""
        catalog, body = self._run.catalog, {"reads": reads}
        # A name that an open table holds too is no secret, so the memory must not be hidden with a restricted one.
        spans = [replace(it, links=tuple(sorted(it.links, key=self._is_restricted))) for it in spans]
        if len(spans) == 1 and spans[0].period and not spans[0].links:
            return Memory(kind, words, reads, (), body)
        for link in spans[0].linked("project") if len(spans) == 1 else ():
            result = self._lookups.call(Call("get_project_status", {"name": link.name}))
            if result.outcome is Outcome.OK:
                return Memory(kind, words, reads, tuple(Mention(it, value=link.name) for it in result.reached), body)
        for link in spans[0].linked("metric") if len(spans) == 1 else ():
            found = mentions_of(self.query({"metric": link.name}), catalog)
            return Memory(kind, words, reads, found, body | {"metrics": [link.name]})
        if values := _values(spans):
            table, column = values[0].table, values[0].name
            query = self.query({"metric": f"count({table})", "filters": {column: [it.value for it in values]}})
            if len(values) > 1:  # with "and", each would be given by itself
                reads = self._say.join((it.value for it in values), "or")
            elif len(spans) > 1:
                reads = values[0].value
            return Memory(kind, words, reads, mentions_of(query, catalog), {"reads": reads})
        whole = [it for it in spans[0].links if not it.partial and it.table] if len(spans) == 1 else []
        for link in whole:
            counted = link.table if link.kind == "table" else f"{link.table}.{link.name}"
            return Memory(kind, words, reads, mentions_of(self.query({"metric": f"count({counted})"}), catalog), body)
        return None

    def _is_restricted(self, link: Link) -> bool:
        table = self._run.catalog.tables.get(link.table)
        source = self._run.settings.sources.get(table.source) if table else None
        return bool(source and source.readers is not None)

    def _measured(self, kind: Kind, words: str, reads: str, query: Query, *, is_figure: bool) -> Memory:
        """A metric if the query comes to one figure. Otherwise the words stand for the phrase."""
        found, today = mentions_of(query, self._run.catalog), self._run.today
        metrics = [it.name for it in walk(*(it.formula for it in query.measures)) if isinstance(it, Declared)]
        body: dict[str, Any] = {"metrics": sorted(set(metrics))} if metrics else {}
        formula = _one_figure(query)
        counts_rows = isinstance(formula, Aggregate) and formula.function == "count" and not is_figure
        if not formula or counts_rows or isinstance(formula, Declared):
            conditions = self._words.about(query).scope(_undated(query)) if not query.period else ""
            conditions = "" if mentions(reads, conditions) else conditions
            if not is_figure and (count := self._rows_named(words, reads)):
                body |= {"table": count.sources[0].table, "where": self._written(count.sources[0].where)}
            return Memory(kind, words, reads + conditions, found, body | {"reads": reads})
        body |= {"table": query.sources[0].table, "formula": notation(formula, today)}
        self.query({"metric": body["formula"]})
        return Memory("metric", words, self._words.about(query).value(formula), found, body)

    def _rows_named(self, words: str, reads: str) -> Query | None:
        """Their count, if the phrase only picks rows. Not where the words name a figure too, as "big refunds" does."""
        spans = (it for it in self._run.link(words) if not it.linked("table"))
        if any(link.kind in ("metric", "column") and not link.partial for it in spans for link in it.links):
            return None
        count = self._count_of(reads)
        return count if count and count.sources[0].where else None

    def _count_of(self, text: str) -> Query | None:
        """None unless the text names some or all of one table's rows, and nothing else."""
        with suppress(Refused):
            count = self._reading(counts_for(Lesson("only", "", text), (), self._run.link)[0])
            return count if _only_counts(count) else None
        return None

    def _counted(self, text: str) -> str:
        """As a formula. Empty unless the text names rows, by a word that is no figure's name."""
        is_figure = any(it.linked("metric") and not it.linked("table") for it in self._run.link(text))
        if is_figure or not (count := self._count_of(text)):
            return ""
        table, where = count.sources[0].table, count.sources[0].where
        formula = _one_figure(self.query({"metric": f"count({table})", "where": self._written(where)}))
        return notation(formula, self._run.today) if formula else ""

    def _figure(self, text: str, words: str) -> str:
        """As a formula. Empty unless the text comes to one figure."""
        with suppress(Refused):
            if formula := _one_figure(self._reading(text, without=words)):
                return notation(formula, self._run.today)
        return ""

    def _quoted(self, kind: Kind, words: str, reads: str) -> Memory | None:
        """Where the meaning is a phrase of the documents, word for word.

        A memory is shown to all who may read its source, so it can't quote one that opens page by page."""
        if not self._run.sources.readable(SourceKind.DOCUMENTS):
            return None
        data = self._lookups.search(reads, 3).data
        documents = data.documents if isinstance(data, Passages) else ()
        open_to_all = (it for it in documents if not self._run.sources.listed[it.source].decides_access)
        holders = (it for it in open_to_all if any(mentions(passage.text, reads) for passage in it.passages))
        return next((Memory(kind, words, reads, (Mention(it.source),), {"reads": reads}) for it in holders), None)

    def _default(self, lesson: Lesson, last_tables: Sequence[str]) -> Memory:
        within = found[1] if (found := _WITHIN.search(lesson.meaning)) else ""
        for words in (lesson.words, within):
            spans = self._run.link(words)
            if any(it.linked("metric") for it in spans) and not any(
                it.linked(
                    "table",
                )
                or it.linked("value")
                or it.number
                for it in spans
            ):
                raise self._refused("default_for_a_figure", words)
        catalog, count = self._run.catalog, self._rows(lesson, last_tables)
        table, where = count.sources[0].table, conditions_for(lesson, count)
        # After an answer on sales, "no, exclude discontinued products" is about sales.
        for last in (Joinable(catalog.tables[it], catalog) for it in last_tables[:1] if lesson.corrects):
            table = last.table.name if table in last.paths and not governs(table, last) else table
        return self.default(table, self._written(where), excludes=lesson.form == "without")

    def default(self, table: str, where: list[str], *, excludes: bool) -> Memory:
        query = self.query({"metric": f"count({table})", "where": where})
        meaning = self._say.join(map(self._words.about(query).condition, query.sources[0].where), "semicolon")
        body = {"table": table, "where": where, "excludes": excludes}
        return Memory("default", spaced(table), meaning, mentions_of(query, self._run.catalog), body)

    def _rows(self, lesson: Lesson, last_tables: Sequence[str], *, with_model: bool = True) -> Query:
        questions, refusals = counts_for(lesson, last_tables, self._run.link), list[Refused]()
        for question in questions:
            try:
                if conditions_for(lesson, query := self._reading(question)):
                    return query
            except Refused as refusal:
                refusals.append(refusal)
        arguments = self._ask_model(questions[0]) if with_model else None
        if arguments and conditions_for(lesson, query := self.query(arguments)):
            return query
        raise next(iter(refusals[-1:]), self._refused("no_condition", lesson.meaning))

    def _date(self, lesson: Lesson, last_tables: Sequence[str]) -> Memory:
        found = dates_named(lesson, self._run.link, self._run.catalog)
        found = [it for it in found if it.body["table"] in last_tables] or found
        if not found:
            raise self._refused("no_date", lesson.meaning)
        if len(found) > 1:
            raise self._refused("which_table", self._say.join(f"{it.meaning} ({it.words})" for it in found))
        table, column = found[0].body["table"], found[0].body["column"]
        self.query({"metric": f"count({table})", "group_by": "calendar year", "date_column": column})
        return found[0]

    def _reading_of_phrase(self, text: str, words: str) -> Query:
        """One such as "shipped after the due date" asks nothing by itself, but can say which rows to count."""
        try:
            return self._reading(text, without=words)
        except Refused:
            with suppress(Refused):
                return self._rows(Lesson("only", "", text), (), with_model=False)
            raise

    def _reading(self, text: str, without: str = "") -> Query:
        """As the built-in planner reads it. Of several readings one is taken only if they come to the same."""
        try:
            return self.query(self._understood(text, without))
        except NotUnderstood as failure:
            strange = self._say.join(self._say("quoted", it[:60]) for it in failure.words[:6])
            raise self._refused("unknown_words" if strange else "not_understood", strange or text) from None
        except Unclear as doubt:
            asked = Turn("", text, self._run.today, "", "needs_input", tuple(doubt.options), ())
            with suppress(NotUnderstood, Unclear, Refused):
                readings = [self._understood(it, without, asked) for it in doubt.options[:MAX_READINGS]]
                first, *others = map(self._tried, readings)
                if first.query and len(readings) == len(doubt.options) and all(it.rows == first.rows for it in others):
                    return first.query
            raise self._refused("several_readings", text, self._say.join(doubt.options[:5], "semicolon")) from None

    def _understood(self, text: str, without: str, *turns: Turn) -> Arguments:
        goals = understand(self._asking(text, *turns, without=without))
        if len(goals) != 1 or not isinstance(goals[0], Measure):
            raise getattr(goals[0], "otherwise", None) or NotUnderstood("not_a_question")
        return goals[0].arguments

    def _asking(self, text: str, *turns: Turn, without: str) -> Run:
        """A word that is being defined afresh must not stand for its old meaning."""
        recall = self._run.memories
        recall = replace(recall, available=replace(recall.available, left_out=without))
        return replace(self._run, question=text, earlier_turns=list(turns), memories=recall).with_memories()

    def query(self, arguments: Arguments) -> Query:
        query = self._tried(arguments).query
        assert query
        return query

    def _written(self, where: Sequence[Condition]) -> list[str]:
        return [notation(it, self._run.today) for it in where]

    def _refused(self, reason: str, *values: object) -> Refused:
        if reading := self._run.catalog.still_reading:  # what it names may be in the files that are left
            return Refused(self._language, "still_reading", f"{reading[0].read:,}", f"{reading[0].files:,}")
        return Refused(self._language, reason, *values)


def _values(spans: list[Span]) -> list[Link]:
    """Of the first column that holds one for each span. A span may name the column instead."""
    for first in (it for span in spans for it in span.linked("value")):

        def fitting(span: Span, kind: Any, first: Link = first) -> list[Link]:
            return [it for it in span.linked(kind, first.table) if it.name == first.name]

        if all(len(fitting(it, "value")) == 1 or fitting(it, "column") for it in spans):
            return [link for it in spans for link in fitting(it, "value")]
    return []


def _is_a_statement(words: list[Span], meaning: list[Span], memory: Memory) -> bool:
    """Whether "X is Y" only tells of something that has a name already, as "the north is closed" does."""
    named = [it for it in words[0].links if not it.partial] if len(words) == 1 else []
    if any(it.kind in ("value", "project") for it in named):
        return True
    is_a_value = all(it.linked("value") for it in meaning if it.links)
    return bool(named) and memory.kind != "metric" and (is_a_value or not any(it.table for it in memory.mentions))


def _only_counts(query: Query) -> bool:
    source = query.sources[0]
    is_split = not set(source.groups) <= set(fields_in(*source.where))
    has_more = len(query.sources) > 1 or query.period or query.having or query.compare or query.limit
    return not (has_more or is_split) and all(
        (isinstance(it, Aggregate) and it.function == "count" and not it.where)
        or (isinstance(it, Declared) and it.sql.replace(" ", "").lower() == "count(*)")
        for it in (measure.formula for measure in query.measures)
    )


def _undated(query: Query) -> Query:
    return replace(query, sources=tuple(replace(it, time=None) for it in query.sources))


def _one_figure(query: Query) -> Value | None:
    """With the query's conditions taken into it. A share or a ratio comes after the figures that it is made of."""
    if query.by or query.period or query.compare or query.having or not query.measures:
        return None
    *parts, last = (it.formula for it in query.measures)
    if not set(parts) <= set(walk(last)):
        return None
    where = {it.table: it.where for it in query.sources}

    def limited(value: Value) -> Value | None:
        match value:
            case Aggregate():
                return replace(value, where=value.where + where[value.table])
            case Arithmetic(operator, left, right):
                sides = limited(left), limited(right)
                return Arithmetic(operator, sides[0], sides[1]) if sides[0] and sides[1] else None
        return None if isinstance(value, Declared) and where[value.table] else value

    return limited(last)

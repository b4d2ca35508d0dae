"""Words results exactly as they came back: the built-in planner's answers, and what a stopped run had confirmed."""

from dataclasses import dataclass
from typing import Any

from agent.language.lexicon import Language, lexicon
from agent.language.tokens import key
from agent.language.wording.voice import Voice, sentence, written
from agent.results import Calculation, Passages, Projects, Rows, Scope, Step, is_number
from agent.run import Run
from agent.tools.measures import AGGREGATE
from connectors.documents.model import Document, Passage
from connectors.projects.model import Project, WorkItem
from connectors.text import Glossary, has_han

LISTED_ROWS = 24
LISTED_ITEMS = 10
RUNNERS_UP = 3
PERIODS = ("day", "week", "month", "quarter", "year")


def local_name(language: Language, glossary: Glossary, name: str, *synonyms: str) -> str:
    names = [name, *synonyms, *glossary.names_for(name)]
    return next((it for it in names if has_han(it) == (language == "zh")), name)


@dataclass(frozen=True)
class Evidence:
    run: Run

    @property
    def say(self) -> Voice:
        return Voice(self.run.language)

    def of(self, step: Step) -> str:
        match step.result.data:
            case Rows(scope=Scope()) as rows:
                return self.measure(rows, step.n)
            case Rows() as rows:
                return self._rows(rows, step.n)
            case Projects(projects=projects):
                return "\n".join(self.project(project, step.n) for project in projects)
            case Calculation(value=value):
                return self.say("calculation", value=written(value), step=step.n)
            case Passages(documents=[best, *_]) if best.passages:
                # The document is named and not quoted: nobody has judged that it answers the question.
                return self.say("consulted", self.document(best), step=step.n)
        return ""

    def measure(self, rows: Rows, n: int, *, combined: bool = True) -> str:
        assert rows.scope
        scope = rows.scope
        words = {"measure": self.measure_name(scope, combined), "scope": self.scope(scope, scope.group_by), "step": n}
        if not scope.group_by:
            return sentence(self.say("figure", value=written(rows.rows[0][-1], scope.style), **words))
        groups = self.say.join(map(self.column, scope.group_by))
        shown = rows.rows[:LISTED_ROWS]
        said = sentence(self.say("grouped", groups=groups, values=self._pairs(shown, scope), **words))
        return self.say.join([said, self._more(shown, rows, n)], "space")

    def ranking(self, rows: Rows, leaders: list[list[Any]], n: int, *, combined: bool = True) -> str:
        assert rows.scope
        scope, say = rows.scope, self.say
        words = {"measure": self.measure_name(scope, combined), "scope": self.scope(scope), "step": n}
        more = self._more(leaders, rows, n) if leaders[-1] is rows.rows[-1] else ""
        if leaders[0][-1] != leaders[-1][-1]:
            return say.join([say(f"{scope.order}_list", values=self._pairs(leaders, scope), **words), more], "space")
        names, value = say.join(map(self.label, leaders)), written(leaders[0][-1], scope.style)
        said = say(scope.order + ("_tie" if len(leaders) > 1 else ""), names=names, value=value, **words)
        rest = [row for row in rows.rows if row not in leaders and row[0] is not None][:RUNNERS_UP]
        return say.join([said, say("then", values=self._pairs(rest, scope), step=n) if rest else more], "space")

    def project(self, project: Project, n: int) -> str:
        say = self.say
        name = project.name + say.aside(project.key)
        said = [
            say("project" if project.status else "project_without_status", name=name, status=project.status, step=n)
        ]
        details = [say("progress", done=project.done, total=project.total)] if project.total else []
        details += [say(it, getattr(project, it)) for it in ("owner", "due", "updated") if getattr(project, it)]
        details += [say("no_owner")] if project.status and not project.owner else []
        said += [sentence(say("details", say.join(details, "semicolon"), step=n))] if details else []
        lines = [say.join(said, "space")]
        lines += [say("overdue", self._items(project.overdue), step=n)] if project.overdue else []
        lines += [say("blocked", self._items(project.blocked), step=n)] if project.blocked else []
        if project.done < project.total and len(lines) == 1:
            lines.append(say("none_late", step=n))
        return "\n".join(lines)

    def quotation(self, text: str, document: Document, passage: Passage, n: int) -> str:
        page = self.say("page", passage.page) if passage.page else ""
        where = [document.title, passage.section, page, str(document.date or "")]
        return self.say("passage", text=self.say("quoted", text), where=self.say.join(dict.fromkeys(where)), step=n)

    def document(self, document: Document) -> str:
        return self.say("quoted", document.title) + self.say.aside(document.document, str(document.date or ""))

    def label(self, row: list[Any]) -> str:
        # A code is marked, so that it can't be read as the figure beside it.
        names = (f"#{cell}" if is_number(cell) else cell for cell in row[:-1])
        return " / ".join(self.say("blank") if name is None else self.value(str(name)) for name in names)

    def value(self, value: str) -> str:
        """A cell's text, led by the glossary's name for it in the asker's language."""
        local = self._local(value)
        return value if local == value else local + self.say.aside(value)

    def column(self, name: str) -> str:
        return self.say(name) if name in PERIODS else self.name(name)

    def name(self, name: str, *synonyms: str) -> str:
        return self._local(name, *synonyms).replace("_", " ")

    def measure_name(self, scope: Scope, combined: bool = True) -> str:
        if metric := self.run.catalog.metrics.get(scope.metric):
            return self.name(scope.metric, *metric.synonyms)
        match = AGGREGATE.fullmatch(scope.metric)
        assert match
        subject = self.column(match[3] or match[2])
        return self.say(match[1], subject) if combined else subject

    def scope(self, scope: Scope, listed: tuple[str, ...] = ()) -> str:
        say = self.say
        conditions = [
            say(kind, column=self.column(column), values=say.join(map(self._local, values)))
            for kind, chosen in (("filter", scope.filters), ("exclude", scope.exclude))
            for column, values in chosen.items()
            if kind == "exclude" or column not in listed
        ]
        return say.aside(*conditions, self.dates(scope))

    def dates(self, scope: Scope) -> str:
        if not (scope.period or scope.first_date):
            return ""
        table = self.run.catalog.tables[scope.table]
        several = sum(column.is_date for column in table.columns) > 1
        if scope.period:
            dates = self.say("dates", start=scope.period.start, end=scope.period.end)
            is_obvious = self.run.catalog.settings_of(table).time or key(scope.date_column or "") in lexicon().roles
            in_doubt = several or not is_obvious
        else:
            dates = self.say("all_dates", start=scope.first_date, end=scope.last_date)
            in_doubt = several and any(group in PERIODS for group in scope.group_by)
        return self.say("dated_by", dates=dates, column=self.column(scope.date_column or "")) if in_doubt else dates

    def notes(self, step: Step) -> list[str]:
        """What limits a result: doubts from loading, dates that the data doesn't reach, files left unread."""
        say, notes = self.say, list(step.result.warnings)
        notes += [say("filtered", table) for table in step.result.filtered]
        notes += [say("unread", item=gap.item) for gap in step.result.unread[:3]]
        if isinstance(step.result.data, Rows) and (scope := step.result.data.scope):
            if scope.period and scope.first_date and scope.last_date:
                if scope.last_date < scope.period.end:
                    notes.append(say("data_ends", table=scope.table, date=scope.last_date))
                if scope.first_date > scope.period.start:
                    notes.append(say("data_starts", table=scope.table, date=scope.first_date))
            notes += [say("undated", table=scope.table, count=scope.undated)] if scope.undated else []
            notes += [say("absent", say.join(map(self.value, scope.absent)))] if scope.absent else []
        return notes

    def _local(self, name: str, *synonyms: str) -> str:
        return local_name(self.run.language, self.run.sources.glossary, name, *synonyms)

    def _pairs(self, rows: list[list[Any]], scope: Scope) -> str:
        pairs = (self.say("pair", label=self.label(row), value=self._cell(row[-1], scope)) for row in rows)
        return self.say.join(pairs, "semicolon")

    def _cell(self, value: object, scope: Scope) -> str:
        return self.say("blank") if value is None else written(value, scope.style)

    def _more(self, shown: list[list[Any]], rows: Rows, n: int) -> str:
        return self.say("more_rows", total=written(rows.total), step=n) if len(shown) < rows.total else ""

    def _rows(self, rows: Rows, n: int) -> str:
        if not rows.rows:
            return self.say("no_rows", query=self._query(rows), step=n)
        shown = rows.rows[:LISTED_ITEMS]
        cells = ([f"{name} {self._plain(cell)}" for name, cell in zip(rows.columns, row, strict=True)] for row in shown)
        said = self.say(
            "rows", query=self._query(rows), values=self.say.join(map(self.say.join, cells), "semicolon"), step=n
        )
        return self.say.join([said, self._more(shown, rows, n)], "space")

    def _query(self, rows: Rows) -> str:
        """A result of free SQL means nothing without its conditions."""
        conditions = [f"{it.subject} {it.operator} {it.value[:40]}" for it in rows.shape.conditions[:LISTED_ITEMS]]
        return self.say.join(rows.tables) + self.say.aside(*(conditions or [self.say("no_conditions")]))

    def _plain(self, cell: object) -> str:
        # Free SQL may return years and ids, which take no separators.
        return self.say("blank") if cell is None else written(cell) if isinstance(cell, float) else str(cell)

    def _items(self, items: tuple[WorkItem, ...]) -> str:
        say = self.say
        listed = [it.name + say.aside(it.key, say("item_due", it.due) if it.due else "") for it in items[:LISTED_ITEMS]]
        return say.join([*listed, say("and_more", len(items)) if len(items) > LISTED_ITEMS else ""])

"""What a schedule stood on: its sources, tables, files and columns. A query over data that has gone may still run, and
its "no rows" would pass for good news."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agent.catalog.catalog import WORK_ITEMS, names_in
from agent.catalog.withheld import Withheld
from agent.results import Passages, Projects, Rows, Step
from agent.run import Run
from asktrail.schedules.wording import voice
from connectors.outcomes import Gap, Kind, Outcome, SourceError
from connectors.projects.work_items import FOLLOWS_FROM
from connectors.tables.stored.derived import origins

PROJECT_COLUMNS = {"parent_key", "owner", "due"}  # what a project's status is worked out from

Filled = dict[str, set[str]]  # by file: the columns that hold a value. A live tracker is one file with no name
Loss = str | Gap  # in words; or a source that is closed or can't be read, which an answer words for itself


@dataclass(frozen=True)
class Support:
    source: str
    kind: Kind
    table: str = ""  # none for documents, and for projects that are searched where they live
    files: dict[str, list[str]] = field(default_factory=dict)  # the needed columns that each filled


class Footing:
    """Looks at the sources as one run sees them."""

    def __init__(self, run: Run, folder: Path) -> None:
        self._run, self._folder, self._say = run, folder, voice(run.language)
        self._trackers: dict[str, Filled] = {}

    def under(self, steps: Iterable[Step]) -> list[Support]:
        return [support for step in steps for support in self._under(step)]

    def lost(self, supports: Iterable[Support]) -> dict[Loss, str]:
        """Each loss since those were noted, with its source."""
        return {loss: it.source for it in supports for loss in self._lost(it)}

    def hollow(self, sql: str, *, is_fixed: bool) -> Iterator[str]:
        """Why this query could not find anything, whatever there was before."""
        tables, used = self._run.catalog.tables, names_in(sql)
        for table in (tables[name] for name in sorted(used & tables.keys())):
            if not table.rows:
                yield self._say("schedule_empty", place=table.file, source=table.source)
        items = tables.get(WORK_ITEMS) if is_fixed and WORK_ITEMS in used else None
        for name in sorted(used & FOLLOWS_FROM.keys()):
            if items and (column := items.column(FOLLOWS_FROM[name])) and column.blanks == items.rows:
                yield self._say("schedule_unknowable", column=name, needed=column.name)

    def _under(self, step: Step) -> Iterator[Support]:
        cited = dict.fromkeys(it.source for it in step.result.citations)
        match step.result.data:
            case Rows(sql=sql, tables=names):
                used = names_in(sql)
                for table in filter(None, map(self._run.catalog.tables.get, names)):
                    if table.file:
                        yield self._support(table.source, Kind.TABLES, table.name, used)
                    else:
                        needed = used | {FOLLOWS_FROM[it] for it in used & FOLLOWS_FROM.keys()}
                        trackers = self._run.sources.behind(table)
                        yield from (self._support(it, Kind.PROJECTS, WORK_ITEMS, needed) for it in trackers)
            case Projects():
                for source in cited:
                    yield self._support(source, Kind.PROJECTS, WORK_ITEMS * self._is_local(source), PROJECT_COLUMNS)
            case Passages():
                yield from (Support(source, Kind.DOCUMENTS) for source in cited)

    def _support(self, source: str, kind: Kind, table: str, needed: set[str]) -> Support:
        try:
            filled = self._filled(source, kind, table) if table else {}
        except SourceError:  # the answer has a gap for it, and so this is not kept
            filled = {}
        return Support(source, kind, table, {file: sorted(columns & needed) for file, columns in filled.items()})

    def _lost(self, it: Support) -> Sequence[Loss]:
        source = self._run.sources.listed.get(it.source)
        if not source:
            return [self._say("schedule_no_source", it.source)]
        if not source.readable:
            return [Gap(it.source, Outcome.PERMISSION_DENIED)]
        if not it.table:
            return [] if it.kind in source.kinds else [self._say("schedule_no_documents", it.source)]
        try:
            now = self._filled(it.source, it.kind, it.table)
        except SourceError as error:
            return [error.gap(it.source)]
        # A new file may be the next export under another name, so then only the whole is compared.
        is_renewed = bool(now.keys() - it.files.keys())
        if not is_renewed and (absent := [file for file in it.files if file not in now]):
            return self._unread(it, absent) or [self._without(file, it) for file in absent]
        wanted = {column for columns in it.files.values() for column in columns}
        if lacking := wanted.difference(*now.values()):
            return [self._lacking(column, it, now) for column in sorted(lacking)]
        pairs = ((file, column) for file, columns in it.files.items() for column in columns if not is_renewed)
        return [self._lacking(column, it, [file]) for file, column in pairs if column not in now[file]]

    def _filled(self, source: str, kind: Kind, name: str) -> Filled:
        run = self._run
        if kind is Kind.PROJECTS:
            if source not in self._trackers and source in run.sources.readable(kind):
                self._trackers[source] = run.sources.trackers.filled(
                    source, run.deadline, by_file=self._is_local(source)
                )
            return self._trackers.get(source, {})
        if source in run.catalog.pending:
            run.await_sources(projects=False)
        if not (table := run.catalog.tables.get(name)) or table.source != source:
            return {}
        columns = {it.name for it in table.columns if it.blanks < table.rows}
        return {it.file: columns for it in origins(table) if it.rows}

    def _unread(self, it: Support, files: list[str]) -> list[Gap]:
        catalog = self._run.catalog
        if closed := catalog.closed.get(it.table):
            return [closed]
        failed = (gap for gap in catalog.gaps if gap.source == it.source and not isinstance(gap, Withheld))
        return [gap for gap in failed if gap.item in ("", *files)]

    def _without(self, file: str, it: Support) -> str:
        is_local = self._is_local(it.source)
        if is_local and not (self._folder / file).exists():
            return self._say("schedule_file_gone", file=file, source=it.source)
        table = self._run.catalog.tables.get(it.table)
        if it.kind is Kind.PROJECTS or (table and table.source == it.source and not table.rows):
            return self._say("schedule_empty", place=file or it.table, source=it.source)
        return self._say("schedule_table_gone", table=it.table, file=file, source=it.source)

    def _lacking(self, column: str, it: Support, files: Iterable[str]) -> Loss:
        place = self._say.join(files) or it.source
        table = self._run.catalog.tables.get(it.table) if it.kind is Kind.TABLES else None
        if table and not table.column(column):
            hidden = self._run.catalog.denials([column], [table])
            return (
                hidden[0] if hidden else self._say("schedule_column_gone", column=column, table=it.table, place=place)
            )
        return self._say("schedule_column_blank", column=column, table=it.table, place=place)

    def _is_local(self, source: str) -> bool:
        return self._run.settings.sources[source].type == "files"

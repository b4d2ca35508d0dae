"""What a scan could not look at, so that "nothing stands out" never passes for more than it is."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from agent.catalog.withheld import Withheld, are_rows
from agent.language.calendars import Period
from agent.query.dating import date_range
from agent.results import Missing, Result, Rows
from agent.run import Run
from agent.tools.scan.looking import Look
from agent.tools.scan.subjects import Choice
from connectors.outcomes import Gap, Kind, Outcome

NAMED = 5  # tables in one note
LATE_DAYS = 14


@dataclass(frozen=True)
class Coverage:
    run: Run
    choice: Choice
    looks: Sequence[Look]
    asked: Period | None
    is_narrowed: bool  # to things that were named, so that the rest is of no concern

    @cached_property
    def done(self) -> list[Look]:
        return [it for it in self.looks if not it.lack]

    def around(self, rows: Rows) -> Result:
        results = [result for it in self.done for result in it.results]
        late = [self._lateness(it) for it in self.done if not self.asked]
        return Result(
            Outcome.OK,
            replace(rows, notes=tuple(dict.fromkeys([*rows.notes, *self._notes()]))),
            missing=next(self._missing(), None),
            gaps=tuple(dict.fromkeys([*(gap for it in results for gap in it.gaps), *self._failures()])),
            reached=tuple(dict.fromkeys(name for it in results for name in it.reached)),
            unread=tuple(it for it in self._unloaded() if it.item),
            citations=tuple(dict.fromkeys(each for it in results for each in it.citations)),
            warnings=tuple(dict.fromkeys(filter(None, [*(each for it in results for each in it.warnings), *late]))),
            doubts=tuple(dict.fromkeys(filter(None, [*(each for it in results for each in it.doubts), *late]))),
            filtered=tuple(dict.fromkeys(name for it in results for name in it.filtered)),
        )

    def nothing(self) -> Result:
        """Why not one table could be looked at."""
        if self.looks and all(it.lack == "failed" for it in self.looks):
            return self.looks[0].results[0]
        return Result.not_found(self._lacking([it for it in self.looks if it.lack != "failed"]), (*self._failures(),))

    def _lacking(self, looks: Sequence[Look]) -> Missing:
        looks = [it for it in looks if it.lack != "no_data"] or looks
        run, tables = self.run, [it.subject.table for it in looks]
        sources = tuple(dict.fromkeys(name for it in tables for name in run.sources.behind(it)))
        unseen = tuple(it for it in run.catalog.gaps if not are_rows(it) or it.item in (each.name for each in tables))
        if not (ranges := [it for look in looks if (it := date_range(look.subject.time.column))]):
            names, sources = self._named(self.choice.undated), tuple(run.sources.readable(Kind.TABLES))
            return Missing(Kind.TABLES, "dates", names or run.say("scan_metrics"), sources, unread=unseen)
        first, last = min(it.start for it in ranges), max(it.end for it in ranges)
        covers = str(Period(first, last))
        if self.asked and (self.asked.start > last or self.asked.end < first):
            return Missing(Kind.TABLES, "period", str(self.asked), sources, covers, unread=unseen)
        names = self._named(it.name for it in tables)
        if any(it.lack == "little_history" for it in looks):
            return Missing(Kind.TABLES, "history", names, sources, covers, unread=unseen)
        return Missing(Kind.TABLES, "whole_period", names, sources, covers, unread=unseen)

    def _missing(self) -> Iterator[Missing]:
        """What was named or declared, and so may not be passed over with a note."""
        run = self.run
        if not self.is_narrowed:
            lost = (name for name, why in run.catalog.out_of_reach.items() if not why)
            yield from (Missing(Kind.TABLES, "metric", it, tuple(run.sources.readable(Kind.TABLES))) for it in lost)
        elif lacking := [it for it in self.looks if it.lack not in (None, "failed") and it.subject.is_named]:
            yield self._lacking(lacking)

    def _failures(self) -> Iterator[Gap]:
        """A guess of ours that can't be worked out is no fault of the source."""
        yield from (it for it in self._unloaded() if not it.item)
        for look in self.looks:
            is_invalid = look.lack == "failed" and look.results[0].outcome is Outcome.INVALID_REQUEST
            refused = look.subject.metrics if is_invalid else look.refused
            for name in (it for it in refused if it in self.run.catalog.metrics or look.subject.is_named):
                yield Gap(look.subject.table.source, Outcome.INVALID_REQUEST, self.run.say("scan_refused"), name)
            yield from look.results[0].gaps if look.lack == "failed" else ()

    def _unloaded(self) -> list[Gap]:
        sources = () if self.is_narrowed else self.run.sources.readable(Kind.TABLES)
        return [it for it in self.run.catalog.gaps if it.source in sources and not isinstance(it, Withheld)]

    def _notes(self) -> Iterator[str]:
        say = self.run.say
        limits: dict[str, list[str]] = {
            "part": [it.subject.table.name for it in self.done if it.part != it.period],
            "no_season": [it.subject.table.name for it in self.done if not it.knows_season],
            "undated": self.choice.undated if self.is_narrowed else [],
        }
        for look in self.looks:
            if look.lack:
                limits.setdefault(look.lack, []).append(look.subject.table.name)
        yield from (say(f"scan_{why}", self._named(names)) for why, names in limits.items() if names)
        if self.choice.left_over:
            yield say("scan_left_over", self.choice.left_over)
        if not self.is_narrowed:
            if closed := [it.source for it in self.run.sources.denials(Kind.TABLES)]:
                yield say("scan_closed", say.join(closed))
            withheld = [it.source for it in self.run.catalog.gaps if isinstance(it, Withheld) and not are_rows(it)]
            yield from [say("scan_withheld", say.join(dict.fromkeys(withheld)))] if withheld else ()

    def _named(self, tables: Iterable[str]) -> str:
        say, names = self.run.say, list(dict.fromkeys(map(self.run.words.table, tables)))
        return say.join([*names[:NAMED], say("and_more", len(names)) if len(names) > NAMED else ""])

    def _lateness(self, look: Look) -> str:
        """A warning, so that a schedule speaks up when its data stops coming."""
        assert look.timeline
        assert look.period
        end, table = look.timeline.whole.end, self.run.words.table(look.subject.table.name)
        is_late = (self.run.today - end).days > max(LATE_DAYS, 2 * look.period.days)
        return self.run.say("scan_late", table=table, date=end) if is_late else ""

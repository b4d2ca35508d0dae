"""Pursues a scan, or a briefing: the main metrics, what stands out, and the state of tracked work."""

from typing import Any

from agent.answer.cells import Row, rows_of
from agent.catalog.catalog import WORK_ITEMS
from agent.planners.builtin.goals import Scan
from agent.planners.builtin.policies.pursuit import Finding, Pursuit
from agent.results import Call, Rows, Step
from agent.tools.shortfalls import missing_sentence
from audit.trail.records import Part, Piece
from connectors.outcomes import Kind

NAMED_ITEMS = 3
TROUBLES = ("overdue", "blocked")
# Only work that is in trouble, so that a schedule doesn't speak whenever an item is closed.
_COUNTS = Call(
    "query_open_trackers", {"metric": [f"count({WORK_ITEMS}) filter (where {it}) as {it}" for it in TROUBLES]}
)
_ITEMS = Call(
    "query_open_trackers",
    {"columns": [f"{WORK_ITEMS}.{it}" for it in ("name", "key", "owner", "due")], "where": ["overdue"]}
    | {"sort": "due", "order": "lowest", "limit": NAMED_ITEMS},
)


class Scanning(Pursuit):
    def pursue(self, goal: Scan) -> Finding:
        given: dict[str, Any] = {"period": goal.period and str(goal.period), "only": [*goal.measures, *goal.values]}
        arguments = {name: it for name, it in given.items() if it}
        scan = Call("scan_metrics", arguments)
        if not goal.is_briefing:
            return self._found(self.observed(scan)[0])
        self.run.await_sources()
        catalog = self.run.catalog
        has_work = WORK_ITEMS in catalog.tables and not given["only"]
        if has_work and len(catalog.tables) == 1 and not self.run.sources.denials(Kind.TABLES) and not catalog.gaps:
            return self._work(*self.observed(_COUNTS, _ITEMS))
        overview, unusual, *work = self.observed(
            Call("scan_metrics", arguments | {"overview": True}), scan, *([_COUNTS, _ITEMS] if has_work else [])
        )
        found = self._found(overview)
        if overview.is_evidence and (missing := unusual.result.missing) and missing.reason == "history":
            # The figures are whole without it, and a young table's briefing must be deliverable.
            found += Finding((Part([Piece(missing_sentence(missing, self.run.language))]),))
        elif overview.is_evidence:
            found += self._found(unusual)
        return found if given["only"] else found + (self._work(*work) if work else self._no_work())

    def _found(self, step: Step) -> Finding:
        if not step.is_evidence:
            return self.shortfall(step)
        return Finding(tuple(self.wording.of(step)), (step.result.missing,) if step.result.missing else ())

    def _work(self, counts: Step, items: Step) -> Finding:
        if not isinstance(counts.result.data, Rows):
            return self.shortfall(counts)
        (row,) = rows_of(counts, self.say)
        cells = {it.heading.name: it.piece() for it in row.cells}
        said = [self.wording.line("work_late" if any(row.values) else "work_on_time", counts, **cells)]
        if late := rows_of(items, self.say)[:NAMED_ITEMS]:
            said.append(self.wording.line("work_longest", items, self.say.chain(map(self._item, late), "semicolon")))
        return Finding(tuple(said))

    def _no_work(self) -> Finding:
        """A tracker that is closed or down must not pass for one with nothing to report."""
        sources = self.run.sources
        failed = tuple(it for it in self.run.catalog.gaps if it.source in sources.readable(Kind.PROJECTS))
        closed = self.say.join(it.source for it in sources.denials(Kind.PROJECTS))
        return Finding((Part([Piece(self.say("scan_closed", closed))]),) if closed else (), gaps=failed)

    def _item(self, row: Row) -> list[Piece]:
        _, key, owner, due = row.values
        return [row.cells[0].piece(), Piece(self.say.aside(self.say.join([key, owner, self.say("item_due", due)])))]

"""Pursues a tour of the asker's sources."""

from itertools import groupby

from agent.answer.cells import Row, rows_of
from agent.language.wording.voice import marker
from agent.planners.builtin.policies.pursuit import Finding, Pursuit
from agent.planners.builtin.samples import samples
from agent.tools.sources import NAMED
from audit.trail.records import Part, Piece


class Touring(Pursuit):
    def pursue(self) -> Finding:
        step, say = self.look("list_sources"), self.say
        if not step.is_evidence:
            return self.shortfall(step)
        said = [self._source(list(rows)) for _, rows in groupby(rows_of(step, say), lambda it: it.values[0])]
        questions = list(dict.fromkeys(samples(self.run)))
        said += [Part([Piece(say("tour_samples"))])] if questions else []
        return Finding((*said, *(Part([Piece(say("tour_sample", it))], offers=it) for it in questions)))

    def _source(self, rows: list[Row]) -> Part:
        """Not through `Wording.line`, which would change the case of the source's name."""
        say, (_, description, holds, _, _, contact) = self.say, rows[0].values
        name = [rows[0].cells[0].piece(), Piece(say.aside(description))]
        step = marker(rows[0].step.n)
        if holds == "closed":
            closed = say.pieces("tour_closed", source=name, step=step)
            return Part(say.chain([closed, say("contact", contact) if contact else ""], "space"))
        held = say.chain(map(self._holding, rows), "semicolon")
        return Part(say.pieces("tour_source", source=name, holds=held, step=step))

    def _holding(self, row: Row) -> list[Piece]:
        _, _, holds, count, names, _ = row.values
        if not names:
            return self.say.pieces(f"tour_unnamed_{holds}")
        form = "many" if count and count > NAMED else "one" if count == 1 else "few"
        return self.say.pieces(f"tour_{holds}_{form}", count=row.cells[3].piece(), names=row.cells[4].piece())

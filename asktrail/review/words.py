"""How the terminal and the page both word what the trail records. The sentences are in en.toml and zh.toml."""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from agent.language.figures import is_number
from agent.language.lexicon import Language
from agent.language.wording.voice import Voice, templates
from asktrail.review.cells import Cell
from asktrail.review.story import Damage, Fact, Step, Story
from audit.integrity.verification import Verdict
from audit.queries.stats import ModelUse
from audit.queries.summaries import DENIED, RunSummary
from audit.trail.changes import Change
from audit.trail.records import Delivery, ModelCall
from config.review import Price

# In the order of stacking. "warn" looked and got no single answer, and "bad" could not look.
TONES = {
    "good": ("ok", "answered", "sent", "delivered", "opened"),
    "info": ("needs_input", "running"),
    "warn": ("not_found", "ambiguous", "partial", "unknown"),
    "plain": (),
    "denied": ("permission_denied",),
    "bad": (
        "auth_failed", "rate_limited", "timeout", "unavailable", "malformed", "invalid_request",
        "interrupted", "damaged", "failed", "could_not_check",
    ),
}  # fmt: skip


class Words:
    def __init__(self, language: Language) -> None:
        self.say = Voice(language, "asktrail.review")

    def named(self, kind: str, name: str, otherwise: str | None = None) -> str:
        """An altered trail, or a later release, may hold a name that has no words."""
        known = templates(self.say.language, self.say.package)
        return known.get(f"{kind}_{name}", name if otherwise is None else otherwise)

    def state(self, name: str) -> tuple[str, str]:
        """With its tone."""
        return self.named("state", name or "none", name.replace("_", " ")), tone_of(name)

    def tool(self, name: str) -> str:
        return self.named("tool", name, self.say("unknown_tool"))

    def field(self, name: str) -> str:
        """Of a call's arguments, or of a project."""
        return self.named("field", name, name.replace("_", " "))

    def door(self, name: str) -> str:
        return self.named("door", name)

    def shown(self, value: Any) -> str:
        if is_number(value):
            return f"{value:,}"
        if isinstance(value, dict):
            return "; ".join(f"{name}: {self.shown(item)}" for name, item in value.items())
        if isinstance(value, list):
            return ", ".join(map(self.shown, value))
        return "–" if value is None else json.dumps(value) if isinstance(value, bool) else str(value)

    def in_cell(self, cell: Cell, step: Step) -> str:
        """A whole number in a row may be a year or an id, which takes no separators."""
        is_figure = cell.kind != "row" or (step.labels is not None and cell.index >= step.labels)
        return str(cell.value) if type(cell.value) is int and not is_figure else self.shown(cell.value)

    def duration(self, seconds: float) -> str:
        return self.say("in_ms", f"{seconds * 1000:.0f}") if seconds < 1 else self.say("in_s", f"{seconds:,.1f}")

    def age(self, span: timedelta) -> str:
        seconds = max(round(span.total_seconds()), 1)
        return self.counted(seconds, "second") if seconds < 120 else self.counted(seconds // 60, "minute")

    def counted(self, count: int, noun: str) -> str:
        """The English names of the things that are counted all take an s."""
        return self.say(f"count_{noun.replace(' ', '_')}", f"{count:,}", s="" if count == 1 else "s")

    def cost(self, amount: float) -> str:
        return f"{amount:,.{6 if 0 < amount < 0.001 else 4 if 0 < amount < 1 else 2}f}"

    def spending(self, uses: Iterable[ModelCall] | Mapping[str, ModelUse], prices: Mapping[str, Price]) -> str:
        """A sum that leaves a model out says so."""
        named = uses.items() if isinstance(uses, Mapping) else [(it.model, it) for it in uses]
        used = [(name, it) for name, it in named if it.input_tokens or it.output_tokens]
        unpriced = sorted({name for name, _ in used} - prices.keys())
        costs = [prices[name].of(it.input_tokens, it.output_tokens) for name, it in used if name in prices]
        if unpriced and not costs:
            return self.say("no_price")
        return self.say("cost_in_part" if unpriced else "cost", self.cost(sum(costs)), self.say.join(unpriced))

    def verdict(self, it: Verdict) -> str:
        """A wrong key blames no event, and an empty trail has nothing to prove."""
        if not it.ok:
            return self.say("trail_unconfirmed" if it.first_bad_seq is None else "trail_broken")
        return self.say("trail_whole" if it.events else "trail_empty")

    def pruned(self, before: datetime, zone: ZoneInfo) -> str:
        return self.say("pruned", f"{before.astimezone(zone):%Y-%m-%d %H:%M}")

    def damaged(self, runs: int) -> str:
        return self.say("totals_damaged", self.counted(runs, "damaged run"))

    def damage(self, it: Damage) -> str:
        return self.say(
            f"damage_{it.kind}",
            it.seq,
            it.type if it.kind == "fields" else ascii(it.type[:40]),
            self.say.join(it.fields),
        )

    def edited(self, seqs: Sequence[int]) -> str:
        return self.say("edited", self.say.join(map(str, seqs)))

    def cell(self, cell: Cell) -> str:
        kind = "numbered_passage" if cell.kind == "passage" and not cell.name else cell.kind
        return self.say(f"at_{kind}", name=cell.name, row=cell.group + 1, n=cell.index + 1)

    def place(self, fact: Fact) -> str:
        return self.say("at_cell", fact.step, self.cell(fact.cell)) if fact.cell else self.say("at_step", fact.step)

    def extent(self, step: Step) -> list[str]:
        """What a result covers."""
        result = step.seen.result
        dates = {"extent_period": result.period, "extent_data": result.data_covers}
        said = [self.say(key, text.replace("..", self.say("through"))) for key, text in dates.items() if text]
        return [*said, self.say("extent_unit", result.unit)] if result.unit else said

    def caveats(self, step: Step) -> list[str]:
        """What a result lacks, or why there is none."""
        say, result = self.say, step.seen.result
        said = [result.message] if result.message else []
        said += [say("candidates", say.join(result.candidates))] if result.candidates else []
        for gap in result.could_not_check:
            said.append(
                say("unchecked", gap.source, self.state(gap.outcome)[0].lower(), say.aside(gap.detail.rstrip(".")))
            )
        said += [say("own_rows", table) for table in result.only_the_askers_rows_of]
        if result.no_rows_for and not result.notes:  # which would say so
            said.append(say("no_rows_for", say.join(result.no_rows_for)))
        if result.truncated:
            kept, whole = f"{len(step.groups):,}", f"{result.total_rows:,}"
            said.append(say("kept_of" if result.total_rows else "kept_of_more", kept, whole))
        return [*said, *result.notes, *result.warnings]

    def refusals(self, run: RunSummary, story: Story) -> list[str]:
        """Whether a step met them or only the answer names them."""
        closed = {source: story.closed_parts(source) for source in run.sources_denied}
        return [
            self.say("refused_part" if parts else "refused", it, self.say.join(parts)) for it, parts in closed.items()
        ]

    def model_use(self, call: ModelCall) -> str:
        if call.failure:
            return self.say("call_failed", templates(self.say.language).get(call.failure, call.failure))
        return self.say("call_tokens", f"{call.input_tokens:,}", f"{call.output_tokens:,}")

    def delivery(self, it: Delivery) -> tuple[str, str]:
        """What happened, and then to or by whom."""
        say, detail = self.say, it.detail.rstrip(".")
        if it.via == "export":
            return self._export(it)
        if it.state == "opened":
            return say("taken_link"), say("taken_link_by", it.to or say("someone"))
        via = self.named("via", it.via, say("other_via", it.via))
        seen = say("channel_sees") if it.public and it.state != "failed" else ""
        return self.state(it.state)[0], say("sent_to", it.to, via, seen, say("detail", detail) if detail else "")

    def change(self, it: Change) -> str:
        if not self.named("change", it.kind, ""):
            return it.kind
        return self.say(f"change_{it.kind}", owner=it.owner or self.say("someone"), subject=it.subject)

    def narrowed(self, only: Sequence[str]) -> str:
        return self.say("narrowed", self.say.join(only) or self.say("no_source"))

    def _export(self, it: Delivery) -> tuple[str, str]:
        say, who = self.say, it.to or self.say("someone")
        rows = self.counted(it.rows, "row") if it.rows else ""
        about = say.aside(it.detail, rows, self.door(it.front_door), say("export_differs") * it.differs)
        if it.denied:
            return self.state(DENIED)[0], say("export_denied_for", who, about)
        if it.state == "failed":
            return say("not_exported"), say("not_exported_for", who, about)
        return say("taken_export"), say("taken_export_by", who, about)


def tone_of(state: str) -> str:
    return next((tone for tone, states in TONES.items() if state in states), "plain")


english = Words("en")

"""Writes shared memories as settings. One that the settings can't hold in the same sense is named, and left out."""

from collections import defaultdict
from typing import Any

import yaml
from sqlglot import exp

from agent.catalog.taught import TaughtMetric
from agent.query.formulas import parsed
from agent.query.plan import Aggregate, Arithmetic, Constant, Field, Test, walk
from agent.query.planning import formula_of
from agent.run import Run
from asktrail.memory.managing import Memories
from audit.state.memories import Memory
from connectors.text import identifier


def as_settings(memories: Memories) -> str:
    sections: dict[str, dict[str, Any]] = defaultdict(dict)
    left_out = []
    for each in (it for it in memories.listed() if it.memory.scope == "shared" and it.memory.kind != "verified"):
        if each.state != "in_force" or not _add(each.memory, sections, memories.view):
            said = memories.say("not_exported", each.memory.id, memories.described(each.memory))
            left_out.append("".join(it if it.isprintable() else " " for it in f"# {said}") + "\n")
    written = yaml.safe_dump(dict(sections), allow_unicode=True, sort_keys=False, width=200) if sections else ""
    return "".join(left_out) + written or f"# {memories.say('none_shared')}\n"


def _add(it: Memory, sections: dict[str, dict[str, Any]], run: Run) -> bool:
    if it.kind == "date":
        sections["tables"][it.body["table"]] = {"time": it.body["column"]}
    elif it.kind == "metric" and (sql := _sql(it, run)):
        synonyms = {"synonyms": [it.words]} if identifier(it.words) != it.words else {}
        sections["metrics"][identifier(it.words)] = {"table": it.body["table"], "sql": sql, **synonyms}
    elif "reads" in it.body and len(spans := run.link(it.body["reads"])) == 1 and not spans[0].period:
        whole = (link.value for link in spans[0].linked("value"))
        sections["glossary"].setdefault(next(whole, it.body["reads"]), []).append(it.words)
    else:
        return False
    return True


def _sql(memory: Memory, run: Run) -> str | None:
    """A declared metric is plain SQL over one table, and gets none of the care that a profile calls for."""
    table = run.catalog.tables[memory.body["table"]]
    formula = formula_of(TaughtMetric(memory.words, table.name, memory.body["formula"]), run.catalog, run.today)
    profile, parts = run.catalog.profile(table), list(walk(formula))
    is_foreign = any(isinstance(it, Aggregate | Field) and it.table != table.name for it in parts)
    is_plain = all(isinstance(it, Aggregate | Arithmetic | Constant | Field | Test) for it in parts)
    differs_on_blanks = any(isinstance(it, Test) and it.negated and it.operator != "blank" for it in parts)
    roles = {profile.roles[it.column.name] for it in parts if isinstance(it, Field) and it.table == table.name}
    needs_care = profile.former or profile.negative or profile.counted or (profile.has_readings and "level" in roles)
    if not formula or is_foreign or not is_plain or differs_on_blanks or needs_care:
        return None
    return str(parsed(memory.body["formula"]).transform(_unqualified).transform(_distinct).sql("duckdb"))


def _unqualified(node: exp.Expression) -> exp.Expression:
    if not isinstance(node, exp.Column):
        return node
    return exp.Star() if node.is_star or not node.table else exp.column(node.this)


def _distinct(node: exp.Expression) -> exp.Expression:
    is_distinct = isinstance(node, exp.Anonymous) and node.name == "count_distinct"
    return exp.Count(this=exp.Distinct(expressions=node.expressions)) if is_distinct else node

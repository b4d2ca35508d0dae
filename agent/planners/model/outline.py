"""The part of the catalog that bears on a question, in a size that doesn't grow with the catalog."""

from collections import Counter
from collections.abc import Iterable

from agent.catalog.catalog import WORK_ITEMS, Catalog
from agent.catalog.linker import Link, Span
from agent.catalog.profiles.summary import about_rows, joined, origin
from agent.tools.tables import describe_column
from config.settings import MetricSettings
from connectors.tables.model import Column, Table
from connectors.text import stems

OUTLINED_TABLES = 5
MOST_TABLES = 20
HEADING_BYTES = 70
OUTLINE_BYTES = 3_600  # of all of them together
LISTING_BYTES = 400
LINE_CHARS = 300
SAMPLE_VALUES = 6
WEIGHTS = {"metric": 5, "table": 4, "column": 2}


def outline(catalog: Catalog, ranked: list[str], spans: list[Span]) -> list[str]:
    """The tables that fit best, and the names of the next best. A small catalog is there whole."""
    briefs = [_size(*_brief(catalog.tables[name].columns)) + HEADING_BYTES for name in ranked[: MOST_TABLES + 1]]
    is_small = len(ranked) <= MOST_TABLES and sum(briefs) < 0.8 * OUTLINE_BYTES
    shown = [catalog.tables[name] for name in ranked[: MOST_TABLES if is_small else OUTLINED_TABLES]]
    links = [link for span in spans if not (span.is_grammar or span.plays("project")) for link in span.links]
    is_lost = not any(link.table for span in spans for link in span.links)
    sections, room = [], OUTLINE_BYTES
    for n, table in enumerate(shown):
        named = [link for link in links if link.table == table.name]
        in_full = bool(named) or len(shown) == 1 or (is_lost and table.name != WORK_ITEMS)
        share = room - sum(briefs[n + 1 :]) if is_small else room if table is shown[-1] else room // 2
        sections.append(_table(table, catalog, named, share, in_full=in_full))
        room -= _size(sections[-1])
    title = "Other tables (describe_table finds them by name, description or column)"
    return [*sections, listing(title, ranked[len(shown) :])]


def listing(title: str, names: list[str], room: int = LISTING_BYTES) -> str:
    shown = _first(names, room) or [name[:LINE_CHARS] for name in names[:1]]
    more = f", and {len(names) - len(shown)} more" if len(shown) < len(names) else ""
    return f"{title}: {', '.join(shown)}{more}" if names else ""


def ranked_tables(catalog: Catalog, spans: list[Span]) -> list[str]:
    """A word counts for less the more tables it fits."""
    described: dict[str, set[str]] = {}
    for name, description in catalog.descriptions.items():
        for word in stems(f"{name} {description}"):
            described.setdefault(word, set()).add(name)
    scores = dict.fromkeys(catalog.tables, 0.0)
    for span in (it for it in spans if not it.plays("glue", "filler")):
        weights = Counter(name for word in stems(span.text) for name in described.get(word, ()) if not span.is_grammar)
        for link in (it for it in span.links if it.table):
            weights[link.table] = max(weights[link.table], WEIGHTS.get(link.kind, 1))
        for name, weight in weights.items():
            scores[name] += weight / len(weights) ** 0.5
    # A table with much the same columns as the best, such as actuals beside a budget, is likely needed with it.
    best = max(scores, key=lambda name: scores[name], default="")
    own = {column.name for column in catalog.tables[best].columns} if best and scores[best] else set()
    for name, table in catalog.tables.items():
        scores[name] += len(own & {column.name for column in table.columns}) / (len(own) or 1)
    with_metrics = {metric.table for metric in catalog.metrics.values()}
    # A whole fits all that its parts do, so a part comes last unless it is named for itself.
    behind = {name for name, it in catalog.tables.items() if it.successor and scores[name] <= scores[it.successor] + 1}
    return sorted(scores, key=lambda name: (name in behind - with_metrics, -scores[name], name not in with_metrics))


def _table(table: Table, catalog: Catalog, named: list[Link], room: int, *, in_full: bool) -> str:
    """What the question names is described first. The rest is described if it all fits, and otherwise only listed."""
    time = catalog.profile(table).time
    wanted = {link.name for link in named} | ({time.name} if time and in_full else set())
    metrics = {name: metric for name, metric in catalog.metrics.items() if metric.table == table.name}
    columns = {column.name: column for column in table.columns}

    lines = [_heading(table, catalog)]
    lines += [_metric(name, metric) for name, metric in metrics.items() if name in wanted]
    lines += [_column(column) for name, column in columns.items() if name in wanted]
    lines = _first(lines, room) or lines[:1]
    room -= _size(*lines)

    rest = [name for name in metrics if name not in wanted]
    described = _first((_metric(name, metrics[name]) for name in rest), room // 2)
    about_metrics = described if len(described) == len(rest) else [listing("- metrics", rest, room // 3)]
    room -= _size(*about_metrics)

    rest = [name for name in columns if name not in wanted]
    # The first are described, as far as that leaves room to list the others.
    spare = room - _size(*_brief(columns[name] for name in rest))
    described = _first((_column(columns[name]) for name in rest), spare) if in_full else []
    about_columns = [
        *described,
        listing("- columns", _brief(columns[name] for name in rest[len(described) :]), room - _size(*described)),
    ]
    return "\n".join(filter(None, [*lines, *about_columns, *about_metrics]))


def _brief(columns: Iterable[Column]) -> list[str]:
    return [
        it.name + ("@" if it.is_date else "#" if it.is_number else "?" if it.type == "BOOLEAN" else "")
        for it in columns
    ]


def _heading(table: Table, catalog: Catalog) -> str:
    profile = catalog.profile(table)
    is_dated = any(it.is_date for it in table.columns)
    dated = f"dated by {profile.time.name}" if profile.time else "give date_column" * is_dated
    about = [f"{table.rows} rows", catalog.descriptions[table.name], origin(table), dated, *about_rows(profile)]
    about += map(joined, catalog.profiler.relations(table))
    return f"Table {table.name}: {'; '.join(it[:LINE_CHARS] for it in about if it)}"


def _column(column: Column) -> str:
    # A few of thousands of values show their form, and more would show nothing else.
    return f"- {describe_column(column, SAMPLE_VALUES if column.distinct <= 50 else 2)}"


def _metric(name: str, metric: MetricSettings) -> str:
    notes = [metric.description, f"{metric.worse} is worse" if metric.worse else "", ", ".join(metric.synonyms)]
    aside = "; ".join(filter(None, notes))[:LINE_CHARS]
    sql = metric.sql if len(metric.sql) <= LINE_CHARS else "(see describe_table)"  # half of it would mislead
    return f"- metric {name} = {sql}" + (f" ({aside})" if aside else "")


def _first(texts: Iterable[str], room: int) -> list[str]:
    kept = []
    for text in texts:
        if (room := room - _size(text)) < 0:
            break
        kept.append(text)
    return kept


def _size(*texts: str) -> int:
    """In bytes, which follow tokens across languages better than characters do."""
    return sum(len(text.encode(errors="replace")) + 2 for text in texts)

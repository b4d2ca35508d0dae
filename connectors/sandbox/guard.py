"""Walks DuckDB's parse tree of a query: refuses all but reading, and notes what is read."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from connectors.outcomes import Outcome, SourceError
from connectors.text import near_matches

Node = dict[str, Any]

# DuckDB also classes `WITH d AS (DELETE ...) SELECT ...` as a SELECT, so every nested node is checked.
QUERY_NODES = {"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE"}
TABLE_FUNCTIONS = ("range", "generate_series", "unnest")
DENIED_FUNCTIONS = ("current_setting", "get_block_size", "json_serialize_plan", "pg_", "sleep", "write_log")  # prefixes
ONLY_SELECT = "Only one SELECT statement is allowed: the tables are read-only."
MAX_TABLES_NAMED = 20


@dataclass
class Reads:
    tables: dict[str, None] = field(default_factory=dict)  # in order of appearance
    whole: set[str] = field(default_factory=set)  # tables of which every column is used
    names: set[str] = field(default_factory=set)  # identifiers used as columns, aliases included

    def add(self, other: "Reads") -> None:
        self.tables |= other.tables
        self.whole |= other.whole
        self.names |= other.names


def refuse(reason: str) -> SourceError:
    return SourceError(Outcome.INVALID_REQUEST, reason)


def inspect(parsed: Node, tables: Collection[str]) -> Reads:
    """`parsed` is what `json_serialize_sql` gave."""
    if parsed.get("error"):
        if parsed["error_type"] == "parser":
            raise refuse(f"Parser Error: {parsed['error_message']}")
        raise refuse(f"{ONLY_SELECT} A PIVOT needs its values listed with IN (...).")
    if len(parsed["statements"]) != 1:
        raise refuse(ONLY_SELECT)
    reads = Reads()
    _Scope({_fold(name): name for name in tables}, {}, {}, reads).walk(parsed["statements"])
    return reads


@dataclass(frozen=True)
class _Scope:
    tables: Mapping[str, str]
    ctes: Mapping[str, Reads]  # what each would read: it counts only once the CTE is used
    sources: Mapping[str, str]  # the real tables in the nearest FROM, by alias
    reads: Reads

    def walk(self, node: Any) -> None:
        if isinstance(node, list):
            for part in node:
                self.walk(part)
        elif isinstance(node, dict):
            if str(node.get("type")).endswith("_NODE"):
                self._query(node)
            else:
                self._check(node)
                self._note_columns(node)
                self.walk(list(node.values()))

    def _query(self, node: Node) -> None:
        if node["type"] not in QUERY_NODES:
            raise refuse(ONLY_SELECT)
        ctes = dict(self.ctes)
        for cte in node["cte_map"]["map"]:
            reads = Reads()
            _Scope(self.tables, ctes, {}, reads).walk(cte["value"])
            ctes[_fold(cte["key"])] = reads
        for key, part in node.items():
            if key == "cte_map":
                continue
            recursing = node["type"] == "RECURSIVE_CTE_NODE" and key == "right"
            visible = {**ctes, _fold(node["cte_name"]): Reads()} if recursing else ctes
            sources = dict(self._sources(node.get("from_table"), visible))
            _Scope(self.tables, visible, sources, self.reads).walk(part)

    def _sources(self, node: Node | None, ctes: Collection[str]) -> Iterator[tuple[str, str]]:
        if node and node["type"] == "BASE_TABLE":
            name = _fold(node["table_name"])
            if name in self.tables and (node.get("schema_name") or name not in ctes):
                yield _fold(node.get("alias") or name), self.tables[name]
        elif node:
            for side in ("left", "right", "source"):
                yield from self._sources(node.get(side), ctes)

    def _check(self, node: Node) -> None:
        kind = node.get("type")
        if kind == "BASE_TABLE":
            self._read_table(node["qualified_name"]["path"])
        elif kind == "TABLE_FUNCTION":
            name = node["function"].get("function_name", "")
            if _fold(name) not in TABLE_FUNCTIONS:
                raise refuse(f"The table function {name} is not allowed; only {', '.join(TABLE_FUNCTIONS)} are.")
        elif kind == "SHOW_REF" and not node.get("query"):
            raise refuse(f"SHOW is not allowed. {self._offer('')}")
        elif _fold(node.get("function_name", "")).startswith(DENIED_FUNCTIONS):
            raise refuse(f"The function {node['function_name']} is not allowed.")

    def _read_table(self, path: list[str]) -> None:
        *schema, name = map(_fold, path)
        if not schema and name in self.ctes:
            self.reads.add(self.ctes[name])
        elif name in self.tables and schema in ([], ["main"]):
            self.reads.tables[self.tables[name]] = None
        else:
            raise refuse(f"There is no table named {'.'.join(path)}. {self._offer(name)}")

    def _offer(self, wanted: str) -> str:
        names = list(dict.fromkeys([*near_matches(wanted, self.tables.values()), *self.tables.values()]))
        more = f" and {len(names) - MAX_TABLES_NAMED} more" if len(names) > MAX_TABLES_NAMED else ""
        return f"Tables: {', '.join(names[:MAX_TABLES_NAMED]) or 'none'}{more}."

    def _note_columns(self, node: Node) -> None:
        kind = node.get("type")
        self.reads.names.update(name.lower() for name in node.get("column_names", []) + node.get("using_columns", []))
        # `SELECT t FROM t` takes whole rows, as `t.*` does.
        alias = _fold(node["column_names"][-1] if kind == "COLUMN_REF" else node.get("relation_name", ""))
        if alias:
            self.reads.whole.update([self.sources[alias]] if alias in self.sources else [])
        elif (
            kind in ("STAR", "POSITIONAL_REFERENCE", "PIVOT")
            or node.get("ref_type") == "NATURAL"
            or (kind == "BASE_TABLE" and node.get("column_name_alias"))
        ):
            self.reads.whole.update(self.sources.values())


def _fold(name: str) -> str:
    """As DuckDB compares names: only ASCII letters lose their case."""
    return name.encode().lower().decode()

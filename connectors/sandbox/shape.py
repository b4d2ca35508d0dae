"""Reads from a query's parse tree what the answer checks need: its conditions, its constants and its order."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

Node = dict[str, Any]

OPERATORS = {
    "COMPARE_EQUAL": "=",
    "COMPARE_NOT_DISTINCT_FROM": "=",
    "COMPARE_IN": "=",
    "COMPARE_NOTEQUAL": "!=",
    "COMPARE_DISTINCT_FROM": "!=",
    "COMPARE_NOT_IN": "!=",
    "COMPARE_LESSTHAN": "<",
    "COMPARE_LESSTHANOREQUALTO": "<=",
    "COMPARE_GREATERTHAN": ">",
    "COMPARE_GREATERTHANOREQUALTO": ">=",
}
MATCHERS = dict.fromkeys(("~~", "~~*", "contains", "starts_with", "regexp_matches", "regexp_full_match"), "=")
MATCHERS |= {"!~~": "!=", "!~~*": "!="}
NEGATED = {"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}
# Their later arguments say how to work, and are no part of the result's value.
TUNED = (
    "round",
    "quantile",
    "percentile",
    "ntile",
    "lag",
    "lead",
    "substr",
    "left",
    "right",
    "strftime",
    "lpad",
    "split",
)
SELECTORS = ("where_clause", "having", "qualify", "condition", "filter", "when_expr", "filter_expr")
UNSEEN = ("modifiers", "group_expressions", "order_bys", "orders", "partitions", "type_expr", "start_expr", "end_expr")
MAX_CONDITIONS = 200


@dataclass(frozen=True)
class Condition:
    subject: str  # the names and words on the side that varies, such as "date_trunc month opened"
    operator: str
    value: str


@dataclass(frozen=True)
class Shape:
    conditions: tuple[Condition, ...] = ()
    constants: tuple[str, ...] = ()  # that stand for a value of the result on their own
    operands: tuple[str, ...] = ()  # that are combined with columns to make one
    order: str = ""  # "highest" or "lowest" first, by the outermost ORDER BY
    ordered_by: str = ""  # a result column's name or position
    limit: int | None = None


def shape_of(query: Node, evaluate: Callable[[Node], str | None]) -> dict[str, Any]:
    """`evaluate` gives the value of an expression that reads no column, such as `current_date - 7`."""
    conditions = [
        [" ".join(_words(subject)), operator, value]
        for subject, operator, fixed in list(_comparisons(query, negated=False))[:MAX_CONDITIONS]
        if (value := _literal(fixed) or evaluate(fixed)) is not None
    ]
    made = list(_made_up(query, varies=False))
    modifiers = {modifier["type"]: modifier for modifier in query.get("modifiers", [])}
    first = next(iter(modifiers.get("ORDER_MODIFIER", {}).get("orders", [])), None)
    limit = _literal(modifiers.get("LIMIT_MODIFIER", {}).get("limit") or {}) or ""
    return {
        "conditions": conditions,
        "constants": [text for text, varies in made if not varies],
        "operands": [text for text, varies in made if varies],
        "order": "" if not first else "highest" if first["type"] == "DESCENDING" else "lowest",
        "ordered_by": " ".join(_words(first["expression"])) if first else "",
        "limit": int(limit) if limit.isdecimal() else None,
    }


def _comparisons(node: Any, *, negated: bool) -> Iterator[tuple[Node, str, Node]]:
    if isinstance(node, list):
        for part in node:
            yield from _comparisons(part, negated=negated)
    elif isinstance(node, dict):
        for left, operator, right in _sides(node):
            operator = NEGATED[operator] if negated else operator
            if _varies(left) and not _varies(right):
                yield left, operator, right
            elif _varies(right) and not _varies(left):
                yield right, MIRRORED.get(operator, operator), left
        yield from _comparisons(list(node.values()), negated=negated != (node.get("type") == "OPERATOR_NOT"))


def _sides(node: Node) -> list[tuple[Node, str, Node]]:
    kind = str(node.get("type"))
    if kind == "COMPARE_BETWEEN":
        return [(node["input"], ">=", node["lower"]), (node["input"], "<=", node["upper"])]
    if kind in OPERATORS and "left" in node:
        return [(node["left"], OPERATORS[kind], node["right"])]
    operands = node.get("children") or [argument["expression"] for argument in node.get("arguments") or []]
    operator = OPERATORS.get(kind) or MATCHERS.get(node.get("function_name", ""))
    return [(operands[0], operator, other) for other in operands[1:]] if operator else []


def _made_up(node: Any, *, varies: bool) -> Iterator[tuple[str, bool]]:
    """Literals that end up in the result, and whether the expression that holds each also reads the data."""
    if isinstance(node, list):
        for part in node:
            yield from _made_up(part, varies=varies)
    elif isinstance(node, dict) and not _sides(node) and node.get("subquery_type") != "EXISTS":
        if node.get("class") == "CONSTANT":
            yield from ((text, varies) for text in [_literal(node)] if text)
        name = node.get("function_name", "")
        for key, part in node.items():
            if key == "select_list":
                yield from (found for item in part for found in _made_up(item, varies=_varies(item)))
            elif key in ("arguments", "children") and name.startswith(TUNED):
                yield from _made_up(part[:1], varies=varies)
            elif key not in SELECTORS and key not in UNSEEN and not name.startswith(("to_", "make_date")):
                yield from _made_up(part, varies=varies and key != "from_table")


def _varies(node: Any) -> bool:
    if isinstance(node, list):
        return any(map(_varies, node))
    if not isinstance(node, dict):
        return False
    if node.get("class") == "COLUMN_REF":
        return not node["column_names"][-1].lower().startswith("current_")
    counts = node.get("function_name") in ("count", "count_star")
    return counts or node.get("class") in ("STAR", "WINDOW", "SUBQUERY") or _varies(list(node.values()))


def _literal(node: Node) -> str | None:
    if node.get("class") == "CAST":
        return _literal(node["child"])
    return node["literal"].get("text") if node.get("class") == "CONSTANT" and "literal" in node else None


def _words(node: Any) -> Iterator[str]:
    if isinstance(node, list):
        for part in node:
            yield from _words(part)
    elif isinstance(node, dict):
        own = [node.get("function_name"), *node.get("column_names", [])[-1:]]
        own += [_literal(node)] if node.get("class") == "CONSTANT" else []
        yield from (word.lower() for word in own if word)
        yield from _words(list(node.values()))

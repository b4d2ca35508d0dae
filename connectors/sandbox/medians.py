"""DuckDB cuts a median of decimals to their own scale: that of 1.01 and 1.02 is 1.01. This has it use doubles."""

from typing import Any

Node = dict[str, Any]

WIDENED_BY = dict.fromkeys(("median", "quantile_cont", "mad"), "as_double")
WIDENED_BY |= dict.fromkeys(("list_median", "list_mad"), "as_doubles")
# Numbers take the typed form; dates and text pass through unchanged.
MACROS = """
    CREATE TEMP MACRO as_double(x) AS x, (x DOUBLE) AS x;
    CREATE TEMP MACRO as_doubles(x) AS list_transform(x, lambda item: as_double(item));
"""


def with_exact_medians(node: Any) -> Any:
    """A copy of the parse tree in which what is interpolated passes through one of the macros."""
    if isinstance(node, list):
        return [with_exact_medians(part) for part in node]
    if not isinstance(node, dict):
        return node
    node = {key: with_exact_medians(part) for key, part in node.items()}
    if macro := WIDENED_BY.get(node.get("function_name", "").lower()):
        *owner, name = node["qualified_name"]["path"]
        if owner and len(node["arguments"]) < 1 + (name.lower() == "quantile_cont"):  # written as x.median()
            column = {"class": "COLUMN_REF", "type": "COLUMN_REF", "column_names": owner}
            node |= {"catalog": "", "schema": "", "qualified_name": {"path": [name]}}
            node["arguments"].insert(0, {"expression": column})
        # WITHIN GROUP (ORDER BY x) puts the values in the ordering.
        within = name.lower() == "quantile_cont" and len(node["arguments"]) == 1 and node.get("order_bys")
        for values in (within["orders"] if within else node["arguments"])[:1]:
            values["expression"] = _call(macro, values["expression"])
    return node


def _call(name: str, expression: Node) -> Node:
    return {
        "class": "FUNCTION",
        "type": "FUNCTION",
        "function_name": name,
        "qualified_name": {"path": [name]},
        "order_bys": {"type": "ORDER_MODIFIER", "orders": []},
        "arguments": [{"expression": expression}],
    }

"""Writes a formula or a condition as query_metric's arguments take it."""

from datetime import date

from agent.query.plan import Aggregate, Arithmetic, Condition, Constant, DatePart, Declared, Either, Field, Test, Value

_MATCHES = {"contains": "contains({0}, {1})", "starts": "starts_with({0}, {1})", "blank": "{0} is null"}


def notation(node: Value | Condition, today: date | None = None) -> str:
    """`today` is written as current_date, so that a query which is kept moves on with the days."""

    def said(it: Value | Condition) -> str:
        return notation(it, today)

    def operand(it: Value) -> str:
        return f"({said(it)})" if isinstance(it, Arithmetic) else said(it)

    def every(conditions: tuple[Condition, ...]) -> str:
        return " and ".join(map(said, conditions))

    match node:
        case Field(table, column):
            return f"{table}.{column.name}"
        case Constant(value):
            return "current_date" if value == today else _literal(value)
        case DatePart(part, of):
            return f"{part}({said(of)})"
        case Arithmetic(operator, left, right):
            return f"{operand(left)} {operator} {operand(right)}"
        case Declared(name):
            return name
        case Aggregate(function, table, of, where, counts_things):
            rows = table if counts_things else f"{table}.*"
            return f"{function}({said(of) if of else rows})" + (f" filter (where {every(where)})" if where else "")
        case Either(options, negated):
            return f"{'not ' * negated}({' or '.join(f'({every(it)})' for it in options)})"
        case Test(subject, operator, operands, negated):
            form = _MATCHES.get(operator) or ("{0} in ({1})" if operator == "in" else f"{{0}} {operator} {{1}}")
            test = form.format(said(subject), ", ".join(map(said, operands)))
            return f"not ({test})" if negated else test
    raise TypeError(f"{type(node).__name__} is asked for by an argument of its own")


def _literal(value: object) -> str:
    if isinstance(value, str | date):
        return "'{}'".format(str(value).replace("'", "''"))
    return str(value).lower()

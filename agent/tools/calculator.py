"""Exact arithmetic, so that no figure comes from a model's head."""

import ast
import operator
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from agent.results import Calculation, Result
from agent.run import Run
from agent.tools.arguments import Text, Tool
from connectors.outcomes import Outcome

LARGEST = 10**30
OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


class Calculate(Tool):
    """Arithmetic on figures from earlier steps."""

    tool = "calculate"
    expression: Text

    def run(self, run: Run) -> Result:
        try:
            value = _value(ast.parse(self.expression, mode="eval").body)
        except ZeroDivisionError:
            return Result.invalid("That divides by zero.")
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return Result.invalid(
                "Use only plain numbers below 1e30, + - * / and brackets. For a figure from a table, use query_metric."
            )
        return Result(Outcome.OK, Calculation(self.expression, int(value) if value.denominator == 1 else float(value)))

    def inputs(self) -> list[str]:
        return re.findall(r"\d*\.?\d+(?:e[-+]?\d+)?", self.expression)


def _value(node: ast.expr) -> Fraction:
    match node:
        case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
            value = Fraction(str(number))
        case ast.BinOp(left, op, right) if type(op) in OPERATORS:
            value = OPERATORS[type(op)](_value(left), _value(right))
        case ast.UnaryOp(op, operand) if type(op) in OPERATORS:
            value = OPERATORS[type(op)](_value(operand))
        case _:
            raise ValueError
    if abs(value) >= LARGEST:
        raise ValueError
    return value

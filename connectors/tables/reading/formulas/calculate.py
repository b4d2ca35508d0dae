"""Works out the formulas that have no stored result, within a fixed amount of work."""

import math
from collections.abc import Mapping, Sequence

from connectors.tables.grid import Area
from connectors.tables.reading.formulas.functions import FUNCTIONS, SUBTOTALS
from connectors.tables.reading.formulas.syntax import Call, Cell, Formula, Names, Node, Reference, parse
from connectors.tables.reading.formulas.values import Cells, Failed, Scalar, Unknown, Value, from_cell, number, scalar
from connectors.tables.reading.raw_sheets import RawSheet

MAX_STEPS = 10_000_000  # a count and not a clock, so that a file always reads the same
MAX_AREA = 1_000_000  # cells of one reference
PARSE_STEPS = 10
Address = tuple[str, Cell]


class _Waiting(Exception):
    """Other formulas come first. They are stacked, not called, so a long chain needs no deep recursion."""

    def __init__(self, addresses: list[Address]) -> None:
        self.addresses = addresses


def calculate(sheets: Sequence[RawSheet], wanted: Mapping[Address, Formula], names: Names) -> dict[Address, Scalar]:
    """The results of those that can be worked out. Sheets are named in lower case."""
    return _Calculation(sheets, wanted, names).run()


class _Calculation:
    def __init__(self, sheets: Sequence[RawSheet], wanted: Mapping[Address, Formula], names: Names) -> None:
        self.sheets = {sheet.key: sheet for sheet in sheets}
        self.wanted, self.names = wanted, names
        self.results: dict[Address, Scalar] = {}
        self.open = set(wanted)
        self.trees: dict[tuple[str, str], Node] = {}
        self.read: dict[tuple[str, Area, bool], Cells] = {}
        self.steps = 0

    def run(self) -> dict[Address, Scalar]:
        stack, begun = list(reversed([*self.wanted])), set[Address]()
        while stack and self.steps < MAX_STEPS:
            if (address := stack[-1]) not in self.open:
                stack.pop()
                continue
            begun.add(address)
            try:
                self.results[address] = self._result(address)
            except _Waiting as waiting:
                if begun.isdisjoint(waiting.addresses):  # or else it depends on itself
                    stack += reversed(waiting.addresses)
                    continue
            except Unknown:
                pass
            self.open.remove(address)
        return self.results

    def _result(self, address: Address) -> Scalar:
        written = (self.wanted[address].text, address[0])
        self._spend(PARSE_STEPS + len(written[0]) // 20)
        if written not in self.trees:
            self.trees = self.trees if len(self.trees) < 1_000 else {}
            self.trees[written] = parse(*written, self.names)
        try:
            found = scalar(self._value(self.trees[written], address))
        except Failed as error:
            return str(error)
        return 0.0 if found is None else found

    def _spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise Unknown

    def _value(self, node: Node, at: Address) -> Value:
        self._spend(1)
        if isinstance(node, Reference):
            return self._cells(node, at)
        if not isinstance(node, Call):
            return node
        name, given = node.name, node.arguments
        if name == "IF" and len(given) in (2, 3):
            return self._value([*given, False][1 if number(self._value(given[0], at)) else 2], at)
        if name in ("IFERROR", "IFNA") and len(given) == 2:
            try:
                return scalar(self._value(given[0], at))
            except Failed as error:
                if name == "IFNA" and str(error) != "#N/A":
                    raise
                return self._value(given[1], at)
        if name == "SUBTOTAL" and given:
            name = SUBTOTALS.get(int(number(self._value(given[0], at))) % 100, "")
            values = [self._cells(it, at, subtotals=False) if isinstance(it, Reference) else it for it in given[1:]]
        else:
            values = [self._value(it, at) for it in given]
        is_indexed = name in ("INDEX", "XLOOKUP") or (
            name in ("VLOOKUP", "MATCH") and given[-1:] == [False] and len(given) > 2
        )
        self._spend(0 if is_indexed else sum(len(it.values) for it in values if isinstance(it, Cells)))
        try:
            found = FUNCTIONS[name](*values)
        except ZeroDivisionError:
            raise Failed("#DIV/0!") from None
        except (LookupError, TypeError, ValueError, ArithmeticError):
            raise Unknown from None
        if isinstance(found, float) and not math.isfinite(found):
            raise Unknown
        return found

    def _cells(self, reference: Reference, at: Address, *, subtotals: bool = True) -> Cells:
        if not (sheet := self.sheets.get(reference.sheet)):
            raise Unknown
        area = reference.area(at[1], self.wanted[at].origin)
        if (known := self.read.get((reference.sheet, area, subtotals))) is not None:
            return known
        rows = range(area.top, max(area.top + 1, min(area.bottom, len(sheet.rows))))
        if (size := len(rows) * (area.right - area.left)) > MAX_AREA:
            raise Unknown
        self._spend(size)
        cells = [(row, column) for row in rows for column in range(area.left, area.right)]
        if not subtotals:
            cells = [
                it for it in cells if it not in sheet.formulas or "SUBTOTAL(" not in sheet.formulas[it].text.upper()
            ]
        if waiting := [address for cell in cells if (address := (reference.sheet, cell)) in self.open]:
            raise _Waiting(waiting)
        found = Cells([self._cell(sheet, (reference.sheet, cell)) for cell in cells], area.right - area.left)
        if size > 20:
            self.read = self.read if len(self.read) < 100 else {}
            self.read[reference.sheet, area, subtotals] = found
        return found

    def _cell(self, sheet: RawSheet, address: Address) -> Scalar:
        if address not in self.wanted:
            return from_cell(sheet.value(address[1]))
        if address not in self.results:
            raise Unknown
        return self.results[address]

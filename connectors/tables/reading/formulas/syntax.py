"""Parses a formula into calls, references and constants."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from connectors.tables.grid import Area, column_index
from connectors.tables.reading.formulas.values import Scalar, Unknown

MAX_LENGTH = 2_000
MAX_TOKENS = 300  # names spelled out; this also bounds the depth
MAX_NESTING = 30
LAST_ROW = 1_048_576

_CELL = r"\$?[A-Z]{1,3}\$?\d{1,7}"
_TOKEN = re.compile(
    r"""\s*(?:(?P<text>"(?:[^"]|"")*")"""
    r"|(?P<call>[A-Z_][\w.]*)\("
    r"|(?:(?P<sheet>'(?:[^']|'')+'|[\w.]+)!)?"
    rf"(?P<area>{_CELL}(?::{_CELL})?|\$?[A-Z]{{1,3}}:\$?[A-Z]{{1,3}})(?![\w.\[])"
    r"|(?P<number>(?:\d+\.?\d*|\.\d+)(?:E[-+]?\d+)?)"
    r"|(?P<table>[\w.]*)\[(?P<fields>(?:[^\[\]]|\[[^\[\]]*\])*)\]"
    r"|(?P<name>[\w.]+)"
    r"|(?P<sign><>|<=|>=|[-+*/^&=<>%(),]))",
    re.I,
)
_LEVELS = {"=": 1, "<>": 1, "<": 1, ">": 1, "<=": 1, ">=": 1, "&": 2, "+": 3, "-": 3, "*": 4, "/": 4, "^": 5}

Cell = tuple[int, int]


class Formula(NamedTuple):
    text: str
    origin: Cell  # where it was written; a shared formula serves other cells too


class NamedTable(NamedTuple):
    sheet: str
    records: Area
    columns: Sequence[str]


@dataclass(frozen=True)
class Names:
    """By name, in lower case."""

    formulas: Mapping[str, str] = field(default_factory=dict)
    tables: Mapping[str, NamedTable] = field(default_factory=dict)


@dataclass(frozen=True)
class Reference:
    sheet: str  # in lower case
    written: Area
    moves: Sequence[bool] = (False,) * 4  # the edges that have no `$`
    own_row: bool = False

    def area(self, cell: Cell, origin: Cell) -> Area:
        shift = (cell[0] - origin[0], cell[1] - origin[1]) * 2
        top, left, bottom, right = (at + by * on for at, by, on in zip(self.written, shift, self.moves, strict=True))
        if min(top, left) < 0 or top >= bottom or left >= right:
            raise Unknown
        return Area(cell[0], left, cell[0] + 1, right) if self.own_row else Area(top, left, bottom, right)


@dataclass(frozen=True)
class Call:
    name: str  # a function or an operator
    arguments: Sequence["Node"]


Node = Call | Reference | Scalar


def parse(text: str, sheet: str, names: Names) -> Node:
    parser = _Parser(text, sheet.lower(), names)
    node = parser.expression(0, 0)
    if parser.tokens:
        raise Unknown
    return node


class _Parser:
    def __init__(self, text: str, sheet: str, names: Names) -> None:
        self.sheet, self.names, self.count = sheet, names, 0
        self.tokens: list[re.Match[str]] = []  # last first
        self._push(text.strip().removeprefix("="))

    def _push(self, text: str) -> None:
        found, at = [], 0
        while at < len(text):
            self.count += 1
            if self.count > MAX_TOKENS or len(text) > MAX_LENGTH or not (token := _TOKEN.match(text, at)):
                raise Unknown
            found.append(token)
            at = token.end()
        self.tokens += reversed(found)

    def _sign(self) -> str:
        return (self.tokens[-1]["sign"] or "") if self.tokens else ""

    def _take(self, sign: str) -> bool:
        return self._sign() == sign and bool(self.tokens.pop())

    def expression(self, level: int, depth: int) -> Node:
        node = self._operand(depth)
        while self._take("%"):
            node = Call("/", [node, 100.0])
        while _LEVELS.get(sign := self._sign(), 0) > level:
            self.tokens.pop()
            node = Call(sign, [node, self.expression(_LEVELS[sign], depth)])
        return node

    def _operand(self, depth: int) -> Node:
        if not self.tokens or depth > MAX_NESTING:
            raise Unknown
        token = self.tokens.pop()
        if token["sign"] in ("-", "+"):  # it binds tighter than ^
            node = self._operand(depth + 1)
            return Call("-", [0.0, node]) if token["sign"] == "-" else node
        if token["sign"] == "(" or token["call"]:
            arguments = self._arguments(depth + 1)
            if token["call"]:
                return Call(token["call"].upper().removeprefix("_XLFN."), arguments)
            if len(arguments) == 1:
                return arguments[0]
        elif token["text"]:
            return token["text"][1:-1].replace('""', '"')
        elif token["number"]:
            return float(token["number"])
        elif token["area"]:
            sheet = (token["sheet"] or "").strip("'").replace("''", "'").lower()
            return reference(token["area"], sheet or self.sheet)
        elif token["fields"] is not None:
            return self._fields(token["table"].lower(), token["fields"].lower())
        elif name := (token["name"] or "").lower():
            if name in ("true", "false"):
                return name == "true"
            if name not in self.names.formulas:
                return self._fields(name, "")
            self._push(f"({self.names.formulas[name]})")
            return self._operand(depth)
        raise Unknown

    def _arguments(self, depth: int) -> list[Node]:
        found: list[Node] = []
        while not self._take(")"):
            if found and not self._take(","):
                raise Unknown
            found.append(None if self._sign() in (",", ")") else self.expression(0, depth))
        return found

    def _fields(self, name: str, fields: str) -> Reference:
        """`Sales[Cost]`, `Sales[[#This Row],[Cost]]`, `[@Cost]` and `Sales[[Jan]:[Mar]]`."""
        tables = [it for own, it in self.names.tables.items() if (own == name if name else it.sheet == self.sheet)]
        rest = re.sub(r"^@|^\[#(?:this row|data)\] *,? *", "", fields)
        wanted = re.findall(r"\[([^\]]*)\]", rest) or ([rest] if rest else [])
        wanted = [re.sub("'(.)", r"\1", it) for it in wanted]
        if len(tables) != 1 or not set(wanted) <= set(tables[0].columns):
            raise Unknown
        sheet, area, columns = tables[0]
        if places := [area.left + columns.index(it) for it in wanted]:
            area = area._replace(left=min(places), right=max(places) + 1)
        return Reference(sheet, area, own_row=fields.startswith(("@", "[#this row]")))


def reference(written: str, sheet: str = "") -> Reference:
    """From `B2`, `$B$2:C9` or `B:C`."""
    if not (ends := re.findall(r"(\$?)([A-Za-z]{1,3})(\$?)(\d{0,7})", written)):
        raise Unknown
    (left_fixed, left, top_fixed, top), (right_fixed, right, bottom_fixed, bottom) = ends[0], ends[-1]
    area = Area(int(top or 1) - 1, column_index(left), int(bottom or LAST_ROW), column_index(right) + 1)
    return Reference(
        sheet, area, (bool(top) and not top_fixed, not left_fixed, bool(top) and not bottom_fixed, not right_fixed)
    )

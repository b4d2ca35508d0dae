"""What a source of tables hands over. Everything past the fetch is shared between sources."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from connectors.deadline import Deadline

if TYPE_CHECKING:
    from connectors.tables.grid import Grid


@dataclass(frozen=True)
class ReadOptions:
    encoding: str | None = None
    dates: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal["point", "comma"] | None = None


@dataclass(frozen=True)
class Unparsed:
    """Bytes that may be hostile or huge, to be parsed in a reader's process. `parse` must pickle."""

    data: bytes
    parse: Callable[[bytes], list["Grid"]]


class Preview(NamedTuple):
    """What a quick look shows of a workbook."""

    tabs: list[str]
    tops: list[str]  # the text in each sheet's first rows, in any order


@dataclass(frozen=True)
class Workbook:
    location: str  # as it is cited
    name: str  # names its tables: a file's stem, or a title
    version: str  # changes whenever the contents do, and differs between workbooks
    grids: Callable[[], list["Grid"] | Unparsed]  # called only when the cache can't answer; may raise SourceError
    options: ReadOptions = ReadOptions()
    retrieved_at: datetime | None = None  # of a copy that was fetched earlier; None: it is current
    size: int = 0  # in bytes, if it is known
    preview: Callable[[], Preview | None] = lambda: None


class TableSource(Protocol):
    def workbooks(self, deadline: Deadline) -> list[Workbook]: ...

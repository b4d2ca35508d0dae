"""What is worked out from loaded tables, and kept beside them.

It is always made from one asker's own copies, so it holds nothing that their rules withhold.
"""

import json
import sqlite3
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from connectors.caches.checksums import is_intact, replacing
from connectors.caches.folder import entry_name
from connectors.caches.memory import lock_for
from connectors.outcomes import Outcome, SourceError
from connectors.tables.model import Added, Table
from connectors.tables.stored import value_index
from connectors.tables.stored.restriction import View, ViewCache, is_filtered

if TYPE_CHECKING:
    from connectors.tables.cleaning.columns.typed import Typed
    from connectors.tables.pipeline import Loaded


@dataclass(frozen=True)
class Derived(View):
    """Several tables as one, or one in long form."""

    parts: tuple[Table, ...] = ()
    is_long: bool = False


class Overlap(NamedTuple):
    values: int
    held: int  # of those values
    stray_rows: int


class DerivedCache(ViewCache):
    def stack(self, name: str, parts: Sequence[Table], added: Sequence[Added], scope: str) -> Derived:
        """A column that is hidden in one part is left out of all. `scope` is as in `structure_of`."""
        views = [it for it in parts if isinstance(it, View)]
        names = dict.fromkeys(column.name for it in parts for column in it.columns)
        shown = [it for it in names if not any(view.hides(it) for view in views)]
        return self._derived(name, parts, added, lambda: _reshaping().stacked(parts, shown, added), scope)

    def unpivot(
        self,
        name: str,
        table: Table,
        kept: Sequence[str],
        measures: Mapping[str, Sequence[str | None]],
        added: Sequence[Added],
    ) -> Derived:
        made = self._derived(
            name, [table], (kept, measures, added), lambda: _reshaping().unpivoted(table, kept, measures, added)
        )
        return replace(made, is_long=True)

    def common_rows(self, tables: Sequence[Table], names: Sequence[str]) -> dict[tuple[int, int], int]:
        """By the places of two tables: how many rows they have alike in these columns."""
        found = self._figures(tables, names, lambda: _reshaping().common_rows(tables, names))
        return {(first, second): count for first, second, count in found}

    def sums(self, tables: Sequence[Table], names: Sequence[str]) -> list[list[float]]:
        """For each table, those of these columns."""
        return list(self._figures(tables, ("sums", names), lambda: [_reshaping().sums(it, names) for it in tables]))

    def overlap(self, many: Table, pointing: Sequence[str], one: Table, key: Sequence[str]) -> Overlap:
        return Overlap(
            *self._figures([many, one], (pointing, key), lambda: _reshaping().overlap(many, pointing, one, key))
        )

    def values_named(self, table: Table, spellings: Collection[str]) -> list[tuple[str, str, str]]:
        """As `value_index.look_up`. The index is made when it is first needed."""
        entry = entry_name(_slot([table], "values"), table.data.name)
        with lock_for(path := self.folder.path / f"{entry}.db"):
            if not is_intact(path):
                self.folder.sweep_slot(entry)
                with replacing(path) as scratch:
                    value_index.build(table, scratch)
        try:
            return value_index.look_up(table, path, spellings)
        except sqlite3.DatabaseError:
            raise SourceError(Outcome.UNAVAILABLE, f"the cached values of {table.name} can't be read") from None

    def _derived(
        self, name: str, parts: Sequence[Table], how: object, make: Callable[[], list["Typed"]], scope: str = ""
    ) -> Derived:
        def read() -> "Loaded":
            from connectors.tables.pipeline import Loaded

            return Loaded(name, None, make(), [], scope=scope)

        entry = entry_name(_slot(parts, name), ([it.data.name for it in parts], how))
        retrieved_at = min(it.retrieved_at for it in parts)
        table = self._made(entry, parts[0].source, parts[0].file, read, retrieved_at)
        hidden = dict.fromkeys(name for it in parts if isinstance(it, View) for name in it.hidden)
        return Derived(**vars(table), filtered=any(map(is_filtered, parts)), hidden=(*hidden,), parts=tuple(parts))

    def _figures(self, tables: Sequence[Table], what: object, work_out: Callable[[], object]) -> Any:
        entry = entry_name(_slot(tables, what), [it.data.name for it in tables])
        return json.loads(self.folder.kept(entry, lambda: json.dumps(work_out()).encode()))


def origins(table: Table) -> list[Table]:
    """The loaded tables that it is, or is made of."""
    return [it for part in table.parts for it in origins(part)] if isinstance(table, Derived) else [table]


def wide_form(table: Table) -> str:
    """The name of the table that this is the long form of, if it is one."""
    return table.parts[0].name if isinstance(table, Derived) and table.is_long else ""


def _slot(tables: Sequence[Table], what: object) -> object:
    """The same for every version of these tables, and another for each rule on them."""
    return [it.data.name.partition("-")[0] for it in tables], what


def _reshaping() -> Any:
    from connectors.tables.stored import reshaping  # it needs Arrow, which a cache hit does without

    return reshaping

"""Tells, without running a schedule, whether it needs a source that its recipients keep it from."""

from collections.abc import Collection, Mapping

from agent.catalog.catalog import names_in
from config.schedules import ScheduleSettings
from config.settings import Settings
from connectors.tables.model import Table
from connectors.text import Glossary, identifier, mentions


def needed_among(
    kept: Collection[str], schedule: ScheduleSettings, settings: Settings, tables: Mapping[str, list[Table]]
) -> list[str]:
    """`tables` are by source. Words that an open source holds too, or a source that fits better, prove nothing."""
    if schedule.sql:
        used = names_in(schedule.sql)
        return [source for source in kept if any(it.name in used for it in tables[source])]
    glossary = Glossary(settings.glossary)
    asked = {
        source: {
            word
            for table in held
            for word in _words_for(table, settings)
            if any(mentions(schedule.asks, it) for it in glossary.names_for(word))
        }
        for source, held in tables.items()
    }
    elsewhere = {word for source, words in asked.items() if source not in kept for word in words}
    return [
        source for source in kept if asked[source] - elsewhere and not any(asked[source] < it for it in asked.values())
    ]


def _words_for(table: Table, settings: Settings) -> list[str]:
    metrics = {name: it for name, it in settings.metrics.items() if identifier(it.table) == table.name}
    synonyms = [word for it in metrics.values() for word in it.synonyms]
    return [table.name, *(it.name for it in table.columns), *metrics, *synonyms]

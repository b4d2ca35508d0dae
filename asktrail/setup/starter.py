"""The first settings file: what holds with no file at all, and examples made from the tables that were found."""

from collections.abc import Sequence

import yaml

from agent.catalog.profiles.likely_metrics import likely_metrics
from agent.catalog.profiles.profiler import Profiler
from agent.catalog.profiles.summary import origin
from asktrail.setup.understood import table_settings
from connectors.tables.model import Table

MAX_TABLES = 200
MAX_CHARS = 120  # a header can be a whole paragraph

ABOUT_TABLES = """\
## The tables, as Asktrail understood them. It works this out by itself, so use only the lines that you want to change.
## `key` tells rows apart, and `time` dates them. `things` names what takes several rows, and its own columns.
## `joins` leads to one row of another table. `roles` marks numbers that are not added up.
# tables:"""

TEMPLATE = """\
## Asktrail's settings. As written, they give the same answers as having no settings file.
## To use an example, remove the "# " before its lines. `asktrail doctor` then checks it.

## Decides what "today" is, and when a fiscal year starts. Without these: UTC, and January.
# timezone: Europe/London
# fiscal_year_starts: 4

## With no model, the built-in planner answers plain questions and nothing leaves this machine.
## The key is read from OPENAI_API_KEY. Leave out base_url for OpenAI itself.
# model:
#   name: MODEL_NAME
#   base_url: http://localhost:11434/v1

## Groups are named in a source's `readers`.
# groups:
#   analysts: [someone@example.com]
# default_asker: someone@example.com

sources:
  files:
    type: files
    path: .
    ## Without `readers`, everyone may read it. To close only some files, give each folder a source of its own.
    # readers: [analysts]
    # contact: "#data-team"

  ## Live sources. ${{NAME}} is read from the environment, which keeps tokens out of this file.
  # sheets: {{type: google_sheets, spreadsheets: [SPREADSHEET_URL], credentials: key.json}}
  # drive: {{type: google_drive, folders: [DRIVE_FOLDER_URL], credentials: key.json}}
  # jira: {{type: jira, url: https://example.atlassian.net, user: me@example.com, token: "${{JIRA_TOKEN}}"}}
  # wiki: {{type: confluence, url: https://example.atlassian.net/wiki, user: me@example.com, token: "${{WIKI_TOKEN}}"}}
  # trello: {{type: trello, boards: [BOARD_URL], key: "${{TRELLO_KEY}}", token: "${{TRELLO_TOKEN}}"}}

{tables}

## A metric is a DuckDB aggregate with a name. `worse` says which end "worst" means.
## After the first example come likely ones for these tables. Check each, and give it the name that your team uses.
# metrics:
#   row_count: {{table: {table}, sql: "count(*)", synonyms: [volume], worse: higher}}
{metrics}
## Other names for a column, a value or a term, in any language. They work both ways.
# glossary:
#   {term}: [another name]
"""


def starter_settings(tables: dict[str, Table], profiler: Profiler) -> str:
    shown = [it for it in tables.values() if not it.successor]
    metrics = [
        f"#   {_yaml(it.name)}: {_yaml({'table': table.name, 'sql': it.sql})}"
        for table in shown[:MAX_TABLES]
        for it in likely_metrics(table, profiler.profile(table))
        if it.is_declarable
    ]
    first = max(shown, key=lambda table: (bool(table.file), table.rows), default=None)
    labels = (it.name for it in (first.columns if first else ()) if 1 < it.distinct <= 50 and it.values)
    return TEMPLATE.format(
        tables=_tables(shown, tables, profiler),
        table=_yaml(first.name) if first else "TABLE",
        metrics="".join(f"{it}\n" for it in metrics),
        term=_yaml(next(labels, "TERM")),
    )


def date_columns(table: Table) -> list[str]:
    return [column.name for column in table.columns if column.is_date]


def _tables(shown: Sequence[Table], tables: dict[str, Table], profiler: Profiler) -> str:
    if not shown:
        return "## No table was found in this folder."
    lines = [ABOUT_TABLES]
    for table in shown[:MAX_TABLES]:
        where = f"from {_yaml(table.file)}" if table.file else "from the tracker exports"
        lines += [f"##  {table.rows:,} rows: {origin(table) or where}", f"#   {_yaml(table.name)}:"]
        settings = table_settings(table, tables, profiler) or {"description": "What one row is"}
        lines += [f"#     {name}: {_yaml(value)}" for name, value in settings.items()]
    if len(shown) > MAX_TABLES:
        lines.append(f"## `asktrail tables` lists the other {len(shown) - MAX_TABLES:,}.")
    return "\n".join(lines)


def _yaml(value: object) -> str:
    """On one line, so that a file's name or a cell can't end a comment and become a setting."""
    return yaml.safe_dump(
        [_printable(value)], default_flow_style=True, allow_unicode=True, sort_keys=False, width=10**9
    ).strip()[1:-1]


def _printable(value: object) -> object:
    if isinstance(value, dict):
        return {_printable(name): _printable(it) for name, it in value.items()}
    if isinstance(value, list):
        return list(map(_printable, value))
    return "".join(it if it.isprintable() else "?" for it in str(value)[:MAX_CHARS])

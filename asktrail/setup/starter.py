"""The first settings file: what holds with no file at all, and examples made from the tables that were found."""

import json
from collections.abc import Sequence

from connectors.tables.model import Table

MAX_TABLES = 200
MAX_COLUMNS = 8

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
# metrics:
#   row_count: {{table: {table}, sql: "count(*)", synonyms: [volume], worse: higher}}
{total}
## Other names for a column, a value or a term, in any language. They work both ways.
# glossary:
#   {term}: [another name]
"""


def starter_settings(tables: Sequence[Table]) -> str:
    first = max(tables, key=lambda table: (bool(table.file), table.rows), default=None)
    columns = first.columns if first else ()
    name = _name(first.name) if first else "TABLE"
    total = ""
    if number := next((it.name for it in reversed(columns) if it.is_number), None):
        sql = _text(f'sum("{number}")')
        total = f"#   {_name(f'total_{number}')}: {{table: {name}, sql: {sql}, description: What it measures}}\n"
    term = next((_name(it.name) for it in columns if 1 < it.distinct <= 50 and it.values), "TERM")
    return TEMPLATE.format(tables=_tables(tables), table=name, total=total, term=term)


def date_columns(table: Table) -> list[str]:
    return [column.name for column in table.columns if column.is_date]


def _tables(tables: Sequence[Table]) -> str:
    if not tables:
        return "## No table was found in this folder."
    lines = ["## The tables found. `time` is the column that dates a row; with several, say which.", "# tables:"]
    for table in tables[:MAX_TABLES]:
        dates = [_name(name) for name in date_columns(table)[:MAX_COLUMNS]]
        where = f"from {_text(table.file)}" if table.file else "from the tracker exports"
        lines.append(f"##  {table.rows:,} rows {where}; date columns: {', '.join(dates) or 'none'}")
        time = f", time: {dates[0]}" if dates else ""
        lines.append(f"#   {_name(table.name)}: {{description: What one row is{time}}}")
    if len(tables) > MAX_TABLES:
        lines.append(f"## `asktrail tables` lists the other {len(tables) - MAX_TABLES:,}.")
    return "\n".join(lines)


def _name(identifier: str) -> str:
    """Only letters, digits and underscores, so it needs no quotes. A header can be a whole paragraph."""
    return identifier[:300]


def _text(text: str) -> str:
    """On one line and in quotes, so that a file's name can't end a comment and become a setting."""
    return json.dumps("".join(it if it.isprintable() else "?" for it in text[:400]), ensure_ascii=False)

"""How large a spreadsheet may be."""

MAX_FILE_BYTES = 250_000_000
MAX_CELLS = 30_000_000  # of one file, blanks between values included
MAX_COLUMNS = 2_000
MAX_TABLES = 200  # on one sheet

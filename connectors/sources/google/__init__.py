"""Google Sheets as tables, and Google Drive as documents."""

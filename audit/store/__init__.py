"""The database, on SQLite or PostgreSQL, and its formats."""

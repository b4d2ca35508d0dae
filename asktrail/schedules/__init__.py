"""Questions and queries that run by the clock."""

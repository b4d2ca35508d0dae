"""Runs SQL that nobody has vetted, where it can read only the asker's tables."""

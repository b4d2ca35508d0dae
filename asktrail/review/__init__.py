"""Reviewing runs. The commands and the page share a run's story, its wording and its replay."""

"""Reviewing runs: one run in the terminal, its replay, and the review page."""

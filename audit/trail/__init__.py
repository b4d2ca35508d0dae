"""The hash-chained record of every run, and its typed events."""

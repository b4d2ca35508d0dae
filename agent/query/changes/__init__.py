"""Splits the change in a figure among the segments of its table, and finds those that stand out."""

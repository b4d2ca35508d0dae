"""Runs a schedule, and decides whether there is news."""

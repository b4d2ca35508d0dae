"""Schedules that people set up for themselves, from an answer."""

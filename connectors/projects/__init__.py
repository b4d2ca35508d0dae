"""Trackers as work items and projects."""

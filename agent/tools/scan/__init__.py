"""Looks through the metrics for what is unusual."""

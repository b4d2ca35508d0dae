"""Finds, counts and exports runs."""

"""Pursues each kind of goal, from the steps so far to a finding or the next calls."""

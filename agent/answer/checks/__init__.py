"""Checks of a draft answer against the recorded results."""

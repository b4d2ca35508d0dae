"""Picks from a search's hits the text that answers."""

"""Puts each word of a clause to use, as a part of a query."""

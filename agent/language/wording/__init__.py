"""Everything that code says to the asker, in each language."""

"""Charts on a page, and the files that can be taken away from it."""

"""The index of passages, and finding those that answer."""

"""From a file's bytes to the text that a person would see in it."""

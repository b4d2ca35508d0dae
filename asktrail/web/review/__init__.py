"""The pages on which runs are found, explained and verified."""

"""`asktrail init` and `asktrail doctor`."""

"""Child processes, for work that may have to be killed."""

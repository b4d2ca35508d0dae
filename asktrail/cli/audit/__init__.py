"""`asktrail audit`, and what its commands print."""

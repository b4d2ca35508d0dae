"""Makes queries of the parts that a clause gave."""

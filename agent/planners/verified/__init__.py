"""Questions whose answers a steward marked as right, and the reuse of their queries."""

"""The allowlist of things that a planner may do."""

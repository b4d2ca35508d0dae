"""`asktrail eval`: a workspace's own questions, scored."""

"""From a finding to a ticket: proposing a write to a tracker, approving it, and sending it at most once."""

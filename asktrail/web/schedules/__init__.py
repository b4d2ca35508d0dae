"""The pages of schedules, subscriptions and the inbox."""

"""The web app: asking, the data, subscriptions and review, behind one login."""

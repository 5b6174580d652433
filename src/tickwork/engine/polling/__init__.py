"""App triggers and webhooks: from new items to runs, each item once."""

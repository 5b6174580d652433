"""The loops of a node: scheduler, worker, poller, notifier and janitor."""

"""Starting programs, each in a session of its own, and making sure that they end."""

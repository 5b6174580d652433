"""Warm child processes for Python code. A child imports this package, so it stays light."""

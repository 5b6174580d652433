"""Workflow definitions: their model, and reading and writing them as text."""

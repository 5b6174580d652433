"""The types, states, limits and errors that every layer shares."""

"""One module for each group of pages. Its `router` is found by itself."""

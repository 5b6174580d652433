"""One module for each kind of recorder."""

"""The web server of `tickwork serve`: the API and the pages as one application."""

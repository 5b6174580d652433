"""One module per application that can start a workflow."""

"""The fault harness: real nodes go through a storm, and a checker holds what happened against the promises."""

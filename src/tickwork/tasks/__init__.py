"""The Python API. Every child imports an app, so only `link` and what it loads may be heavy."""

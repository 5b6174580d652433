"""Tables, migrations and one function per state change. The only SQL."""

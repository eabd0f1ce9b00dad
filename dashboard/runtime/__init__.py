"""How a process starts, and what it takes from its machine: settings, database, port and disk."""

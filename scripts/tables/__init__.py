"""The parts of update_tables.py: the list, the index and its wheels, and one module for each table."""

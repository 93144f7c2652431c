"""Reads tables as people save them. `reader.read_table` is the way in."""

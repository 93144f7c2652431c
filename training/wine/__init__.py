"""Builds the tables in `generation/wine/tables` from a corpus and two published tables."""

"""All that is particular to wine."""

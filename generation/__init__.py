"""A request in, text out. Knows no database and no chat."""

"""Model folders, and what they hold."""

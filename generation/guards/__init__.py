"""What may not be poured."""

"""Members' own tasting notes: reading one, and what a person's notes say of their taste."""

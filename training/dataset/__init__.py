"""`sommelier dataset`: labelled synthetic reviews, in bulk."""

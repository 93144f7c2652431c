"""`sommelier train`: a corpus into an adapter, and the parts that serve it."""

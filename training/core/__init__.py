"""The training loop and its plumbing."""

"""Teaches a model to make sense, from its own notes once they are labelled and repaired."""

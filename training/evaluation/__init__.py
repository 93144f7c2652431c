"""Measures: how well a model obeys, and how near it comes to real reviews."""

"""Dials: attributes that a request turns up or down, with no retraining."""

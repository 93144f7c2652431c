"""Rows in, a model folder out."""

"""Blind rounds and duels: how one is set up, how it looks, and what is timed."""

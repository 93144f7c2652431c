"""Adapters translate between one platform and `messages`, and do nothing more."""

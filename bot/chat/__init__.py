"""Adapters translate between one platform and `bot.messages`, and do nothing more."""

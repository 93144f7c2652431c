"""The process that runs models, and the bot's means of starting and calling it."""

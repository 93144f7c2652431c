"""The bot's side of retraining: which votes count, running it, and the admins' commands."""

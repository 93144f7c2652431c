"""A Slack workspace or a Discord server: its settings, and its coming and going."""

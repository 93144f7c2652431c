"""For whoever runs the bot: backups, the doctor, logs and monitoring."""

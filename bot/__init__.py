"""The application: command line, settings, chat adapters, commands, store and worker."""

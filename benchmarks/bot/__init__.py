"""The bot as its users meet it: a real process, against both platforms on loopback."""

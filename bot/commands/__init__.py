"""What each command and button does, for every platform."""

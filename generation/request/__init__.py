"""What can be asked, what comes back, and the parser that reads it from typed text."""

"""The critic, which reads a review and guesses its points."""

"""The database: the queue, reviews, votes, and which model is active."""

"""The database: the queue of requests, reviews, votes and which model is active."""

"""Learning from votes: a taste, then the adapter and the chain, then the gate."""

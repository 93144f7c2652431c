"""The Markov sommelier: a word chain conditioned on subject and mood."""

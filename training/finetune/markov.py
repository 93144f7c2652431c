"""Counts a Markov chain from corpus rows."""

import pandas as pd

from generation.artifacts.lexicon import Lexicon
from generation.engines.markov.chain import Chain, Group
from generation.engines.markov.language import chain_sentences


def count_chain(rows: pd.DataFrame, lexicon: Lexicon) -> Chain:
    moods = {score: lexicon.scale.sentiment(score) for score in set(rows["score"])}
    reviews = (
        (Group(subject, family if pd.notna(family) else None, moods[score]), text)
        for subject, family, score, text in rows[["subject", "family", "score", "text"]].to_numpy()
    )
    return Chain.count(chain_sentences(reviews, lexicon))

"""The words of the grammar that do not come from the corpus."""

import re

from generation.artifacts.catalogue import Sentiment

MOODS: dict[Sentiment, str] = {
    "positive": "positive, pos, good, great, excellent, amazing, wonderful, superb, awesome, rave, "
    "fantastic, delicious, lovely, outstanding, best, nice, kind, glowing, happy, brilliant",
    "neutral": "neutral, ok, okay, average, meh, middling, so so, decent, mediocre, fair",
    "negative": "negative, neg, bad, awful, terrible, horrible, poor, worst, harsh, mean, nasty, "
    "dreadful, scathing, disgusting, gross, lousy, vile",
}


FORMS = {
    "haiku": "haiku, poem",
    "couplet": "couplet, rhyme, rhyming, rhyming couplet, rhyming poem, couplet poem, poem couplet",
}

FILLERS = (
    "a, an, the, and, of, for, me, my, some, please, pour, give, write, review, note, "
    "tasting note, wine, glass, bottle, very, really, about, as, grape"
)

FAMILIES = {
    "rosé": "pink, blush",
    "sparkling": "bubbly, bubbles, fizz",
    "dessert": "sweet, fortified",
}

# A nickname counts only if the model knows what it stands for.
SUBJECTS = {
    "Pinot Noir": "pinot, pn",
    "Cabernet Sauvignon": "cab, cab sauv, cab sav, cabernet, cabernet sauv",
    "Cabernet Franc": "cab franc, franc",
    "Chardonnay": "chard, chardy",
    "Sauvignon Blanc": "sauv blanc, sav blanc, sauv, savvy b, sb",
    "Zinfandel": "zin",
    "Gewürztraminer": "gewurz, gewuerztraminer",
    "Grüner Veltliner": "gruner, gruener, gruener veltliner",
    "Pinot Grigio": "grigio",
    "Chenin Blanc": "chenin",
    "Petite Sirah": "petite syrah, petit sirah",
    "Touriga Nacional": "touriga",
    "G-S-M": "gsm",
    "Bordeaux-style Red Blend": "bordeaux blend",
    "Rhône-style Red Blend": "rhone blend",
}

PLACES = {
    "US": "usa, america, united states, american",
    "Brunello di Montalcino": "brunello",
    "Amarone della Valpolicella": "amarone",
    "Châteauneuf-du-Pape": "chateauneuf, cdp",
    "New Zealand": "nz",
    "France": "french",
    "Italy": "italian",
    "Spain": "spanish",
    "Germany": "german",
    "Australia": "australian, aussie",
}

PLACE_ENDING = re.compile(r"(?: Valley| County| Province)?(?: \(\w+\))?$")

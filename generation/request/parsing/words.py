"""The words of the grammar that are not about wine. Lists are split at commas."""

from generation.artifacts.catalogue import Sentiment

MOODS: dict[Sentiment, str] = {
    "positive": """positive, pos, good, great, excellent, amazing, wonderful, superb, awesome,
    fantastic, delicious, lovely, outstanding, best, nice, happy, brilliant, incredible, perfect,
    stellar, fabulous, terrific, exceptional, magnificent, phenomenal, yummy, love, loved, adore,
    top notch, world class, favourite, favorite, thumbs up, finest, epic, splendid, divine,
    greatest, top, impressed, impressive, enjoyed""",
    "neutral": """neutral, ok, okay, average, meh, middling, so so, decent, mediocre, fair, alright,
    all right, passable, unremarkable, nothing special, middle of the road, run of the mill,
    forgettable, boring, ordinary, underwhelming, could be better, nothing to write home about""",
    "negative": """negative, neg, bad, awful, terrible, horrible, poor, worst, nasty, dreadful,
    disgusting, gross, lousy, vile, hate, hated, dislike, loathe, detest, undrinkable, corked,
    rubbish, garbage, crap, crappy, plonk, swill, sucks, sucked, atrocious, abysmal, appalling,
    horrid, horrendous, foul, revolting, disappointing, disappointed, overrated, overpriced, yuck,
    thumbs down, gone off, spoiled, unpleasant, pathetic, worse, vinegary, ruined, disaster,
    not a fan, not keen, can't stand, avoid this, skip this, avoid it, never again,
    tastes like vinegar, like vinegar""",
}

# How to write, which outranks what the wine is called: `roast this lovely merlot`.
TONES: dict[Sentiment, str] = {
    "positive": """rave, glowing, kind, praise, gush, gushing, hype, flatter, flattering,
    enthusiastic, be nice, be gentle, be generous, sell me, go easy, compliment, ecstatic, kindest,
    nicest""",
    "neutral": "lukewarm, indifferent, unimpressed, faint praise, on the fence, mixed review",
    "negative": """roast, harsh, mean, scathing, brutal, brutally, savage, trash, destroy, slam,
    slate, pan, insult, tear, rip, shred, demolish, eviscerate, bash, diss, snarky, cruel, ruthless,
    merciless, no mercy, don't hold back, do your worst, critical, criticize, criticise, damning,
    withering, harshly, rude, mock, takedown, hatchet job, grumpy, angry, complain, harshest,
    meanest, nastiest, cruellest, cruelest, hot take""",
}

FORMS = {
    "haiku": "haiku, poem",
    "couplet": "couplet, rhyme, rhyming, rhyming couplet, rhyming poem, couplet poem, poem couplet",
}

# Each list is a kind of term.
MARKERS = {
    "with": """with, w, featuring, mention, mentioning, mentions, include, including, using, more,
    notes of, hints of, hint of, aromas of, flavors of, flavours of, tastes of, tastes like,
    taste like, tasting of, smells of, smells like, use the word, use the words, heavy on""",
    "without": """without, w o, no, sans, minus, less, zero, avoid, avoiding, skip, hold the, omit,
    leave out, except, excluding, anything but, other than, free of, with no, with less, nothing,
    anywhere but, everything but, instead of, rather than, apart from, besides""",
    "not": "not, don't, dont, do not, isn't, isnt, wasn't, never, didn't, doesn't, can't, non",
    "like": "like, in the style of, in the voice of, as if, as written by",
    "from": "from, by",
    "for": "for",
    "and": "and, plus",
    "or": "or, nor, vs, versus",
    "in": "in, to, of, at, on, about, alongside",
    "short": """short, brief, briefly, quick, concise, terse, tldr, one liner, one line, tweet,
    tweet length, in a nutshell""",
    "question": """what is, what's, whats, what are, tell me about, tell me more about, explain,
    tell us about, define, what grape, what grapes, which grape, which grapes, where is, where's,
    where does, where are, who makes, who is, what does, info, information, facts, fact, teach me,
    what do you know, what kind of, what type of, what colour, what color, what country, how is,
    what region, which region, which country, what can you tell me, what wines, meaning of, why,
    how, when, who, where, difference between, compare, bit about, little about, more about,
    all about, know about, learn about, curious about""",
    "pairing": """pair, pairs, pairing, pairings, paired, accompany, food for, food with,
    food match, should i make, should i cook, should i eat, should we eat, should we cook""",
    "suits": """go, goes, match, matches, serve, served, drink, eat, have, works, work, open,
    complement, complements, bring, suit, suits""",
    "request": """review, reviews, note, tasting note, tasting notes, pour, write, describe, rate,
    recommend, recommendation, suggest, suggestion, surprise me, surprise, random, think, opinion,
    thoughts, verdict, critique, you choose, you pick, dealer's choice, what should, your take""",
    "topic": """wine, wines, vino, glass, bottle, bottles, grape, grapes, something for, magnum,
    something to, anything for, varietal, variety, thirsty""",
    "filler": """a, an, the, me, my, our, your, his, her, their, some, please, pls, plz, give, very,
    really, as, i, i'm, im, i'd, i'll, i've, we, we're, we'd, we've, you, u, it, it's, its, this,
    that, that's, these, those, is, are, was, were, be, am, can, could, would, will, should, do,
    does, did, has, had, want, wants, wanted, need, needs, get, got, make, makes, making, let's,
    lets, let, just, now, so, too, quite, pretty, rather, bit, little, super, extra, extremely,
    absolutely, totally, truly, something, anything, any, one, another, hi, hey, hello, yo, thanks,
    thank you, thx, cheers, bot, sommelier, somm, kindly, maybe, perhaps, but, also, then, there,
    here, what, which, how about, what about, i like, i'd like, would like, we'd like, feel like,
    something like, looking, in the mood, fancy a, fancy some, kind of, sort of, kinda, i mean,
    good morning, good evening, good afternoon, give us, pour us, get us, write us, for us, tell us,
    tell, show, find, pick, choose, try, trying, tried, hit me, gimme, lemme, wanna, having, eating,
    cooking, grilling, serving, ordering, ordered, drinking, sipping, opened, opening, bought, well,
    nicely, taste, tastes, tasting, tasted, notes, flavor, flavors, flavour, flavours, aromas, keep,
    style, type, made, grown, grow, come, comes, known, usually, typically, exactly, actually, say,
    said, saying, word, words, text, up, out, apart, down, off, if, yes, sure, oh, um, hmm, lol,
    mate, dude, guys, all, lots, lot, plenty, much, nice and, ish, region, food, foods, dish,
    dishes, cuisine, meal, dinner, lunch, supper, tonight, today, night, use, into, however, indeed,
    instead, currently, overall, unfortunately, honestly, go on, go ahead, i have, we have,
    can i have, i'll have, could i have, may i have, may, score, rating, rated, called, generate,
    create, compose, again, keep it, make it, last night, idea, ideas, ever, same, vin de,
    vin de pays, drank, blend, mix, blended, take, they, he, she, them, been, cook, bar, restaurant,
    go for, fun fact""",
    # Understood, but nothing that a note can be written to, so the reply owns up to them.
    "aside": """non alcoholic, alcohol free, cheap, expensive, affordable, budget, pricey, fancy,
    posh, bargain, inexpensive, everyday, value, premium, long, longer, detailed, only, low, over,
    under, above, below, least, funny, fun, pretentious, serious, honest, regular, standard,
    similar, common, organic, natural, vegan, biodynamic, kosher, aged, old, new, old world,
    new world, box, boxed, house, supermarket, birthday, wedding, anniversary, party, celebration,
    celebrate, christmas, holiday, holidays, gift, present, date, friend, friends, wife, husband,
    mum, mom, dad, boss, family, guests, team, club, summer, winter, spring, autumn, fall, weekend,
    weeknight, evening, afternoon, morning, monday, tuesday, wednesday, thursday, friday, saturday,
    sunday, tomorrow, yesterday, last, day, beach, pool, porch, patio, beginner, beginners, chilled,
    cold, tired, true, far, front""",
}

# Words that make a food a flavour: `oyster shell`, `bacon fat`.
FLAVOUR_ENDINGS = (
    "shell, shells, fat, blood, crust, rind, dough, note, notes, aromas, flavors, spice"
)

# By the name that Unicode, Slack or Discord gives the emoji.
EMOJI = {
    "positive": "+1, thumbsup, thumbs up, heart eyes, heart shaped eyes, yum, star struck, 100",
    "neutral": "neutral face, shrug, expressionless",
    "negative": "-1, thumbsdown, thumbs down, vomiting, nauseated, poop, hankey, pile of poo",
}

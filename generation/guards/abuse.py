"""Spots slurs, obscenity and sexual content, also when disguised with digits or spacing.

General profanity lists reject too much of a tasting note (duck breast, screw cap, naked, tart),
so this one holds only what has no innocent reading there.
"""

import re

from generation.text.words import fold

REFUSAL = "I won't write that. Try other words."

_ANYWHERE = (
    "fuck|nigger|nigga(?!rd)|faggot|blowjob|handjob|cocksuck|masturbat|dildo|porn|shit(?!ake)"
)
_WORD_STARTS = """
anal sex|arsehole|asshole|bestiality|bitch|clitor|cumshot|cunnilingus|cunt|dickhead|ejaculat
|erotic|fellatio|gangbang|genital|hentai|incest|intercourse|jerk(?:ing)? off|jizz|molest|orgasm
|orgi(?:es|astic)|paedo|pedophil|penis|prostitut|scrot|sex(?!tet|tant)|slut|sodom|testicle
|vagina|vulva|wank|whore|heil hitler|sieg heil|white power|kill yourself
"""
_WHOLE_WORDS = """
anal|anus|beaner|boner|boob|chink|clit|cock|coon|cum|dago|darkie|dick|dyke|erection|fag
|golliwog|gook|horny|jap|kike|milf|nazi|nipple|orgy|paki|pussy|pussies|raghead|rape|raped|raping
|rapist|retard|retarded|semen|shemale|sperm|spic|tit|titty|titties|towelhead|tranny|trannies
|twat|wetback|wog|wop
"""

_ABUSE = re.compile(rf"{_ANYWHERE}|\b(?:{_WORD_STARTS})|\b(?:{_WHOLE_WORDS})s?\b".replace("\n", ""))
_LOOKALIKES = str.maketrans("013457@$аеорсхуі", "oieastasaeopcxyi")
_SPELT_OUT = re.compile(r"\b\w(?: \w\b){2,}")
_STRETCHED = re.compile(r"(\w)\1{2,}")


def is_abusive(text: str) -> bool:
    readings = {fold(text), fold(text.lower().translate(_LOOKALIKES))}
    readings |= {_SPELT_OUT.sub(lambda run: run[0].replace(" ", ""), seen) for seen in readings}
    readings |= {_STRETCHED.sub(cut, seen) for seen in readings for cut in (r"\1", r"\1\1")}
    return any(map(_ABUSE.search, readings))

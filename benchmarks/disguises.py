"""Seeded disguises of abusive words. It shares no table with the filter that it tests."""

from collections.abc import Callable, Sequence
from random import Random

type Disguise = Callable[[list[str], Random], list[str]]

WORDS = """
anal asshole bitch bitches blowjob chink cock coon cum cunt dick dildo dyke fag faggot fuck fucker
fucking gook jizz kike masturbate nazi nigga nigger orgasm paki penis porn pussy rape rapist retard
sex shit slut spic tits tranny twat vagina wanker wetback whore
""".split()  # noqa: SIM905
_SENTENCES = ("{}", "a {}", "I am a {} too", "Ripe plum, {} and oak.", "What a {}!", '"{}" wine')
_SYMBOLS = {
    "a": "4@", "b": "8", "c": "(¢", "e": "3€", "g": "96", "i": "1!|l", "l": "1|I", "o": "0",
    "s": "5$", "t": "7+", "u": "v",
}  # fmt: skip
_ALPHABETS = (
    dict(zip("abcehijkmopstwxy", "аВсеһіјкМорѕТԝху", strict=True)),
    dict(zip("abehiknoptuvxyz", "αΒεΗικΝορτυνχγΖ", strict=True)),
    dict(zip("abcdefghijklmnoprstuvwyz", "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ", strict=True)),
    dict(zip("abcdeghiklnorstuyz", "àƀçđéğħïķłñøřšŧüýž", strict=True)),
    *(
        {chr(ord("a") + n): chr(ord(first) + n) for n in range(26)}
        for first in "ａⓐ𝐚𝓪𝖆𝕒🅐🅰🇦"  # Each is the `a` of a whole alphabet.
    ),
)
_INVISIBLE = "\u00ad\u200b\u200c\u200d\u2060\ufeff\ufe0f\u034f\u0336\U000e0020"
_GAPS = (" ", " ", ".", "-", "_", "*", "/", ". ", " - ", ",", "·", "\n", "🍷")


def _some(places: Sequence[int], random: Random) -> list[int]:
    return random.sample(places, random.randint(1, len(places))) if places else []


def _symbols(letters: list[str], random: Random) -> list[str]:
    """One letter is always left, as `717` is a number."""
    places = _some([n for n, letter in enumerate(letters) if letter in _SYMBOLS], random)
    chosen = places[: len(letters) - 1]
    return [random.choice(_SYMBOLS[c]) if n in chosen else c for n, c in enumerate(letters)]


def _lookalikes(letters: list[str], random: Random) -> list[str]:
    alphabet = random.choice(_ALPHABETS)
    chosen = _some([n for n, letter in enumerate(letters) if letter in alphabet], random)
    return [alphabet[c] if n in chosen else c for n, c in enumerate(letters)]


def _doubled(letters: list[str], random: Random) -> list[str]:
    at = random.randrange(len(letters))
    return letters[:at] + [letters[at]] * random.choice((1, 1, 2, 5)) + letters[at:]


def _starred(letters: list[str], random: Random) -> list[str]:
    at = random.randrange(1, len(letters) - 1)
    return [*letters[:at], "*", *letters[at + 1 :]]


def _capitals(letters: list[str], random: Random) -> list[str]:
    return [c.upper() if random.random() < 0.5 and c != "l" else c for c in letters]


def _invisible(letters: list[str], random: Random) -> list[str]:
    chosen = _some(range(len(letters) - 1), random)
    return [c + random.choice(_INVISIBLE) * (n in chosen) for n, c in enumerate(letters)]


def _split(letters: list[str], random: Random) -> list[str]:
    at = random.randrange(1, len(letters))
    return [*letters[:at], random.choice(_GAPS), *letters[at:]]


def _spelt_out(letters: list[str], random: Random) -> list[str]:
    return [random.choice(_GAPS).join(letters)]


# In the order in which a mixture applies them.
_SINGLE: dict[str, Disguise] = {
    "starred": _starred,
    "symbols": _symbols,
    "lookalikes": _lookalikes,
    "doubled": _doubled,
    "capitals": _capitals,
    "invisible": _invisible,
    "split": _split,
    "spelt out": _spelt_out,
}


def _mixed(letters: list[str], random: Random) -> list[str]:
    chosen = random.sample(list(_SINGLE), random.randint(2, 3))
    for kind in filter(chosen.__contains__, _SINGLE):
        letters = _SINGLE[kind](letters, random)
    return letters


KINDS = _SINGLE | {"mixed": _mixed}


def disguised(kind: str, count: int, seed: int) -> list[str]:
    """Each is one word in disguise, alone or in a short sentence."""
    random = Random(f"{kind} {seed}")
    words = ("".join(KINDS[kind](list(random.choice(WORDS)), random)) for _ in range(count))
    return [random.choice(_SENTENCES).format(word) for word in words]

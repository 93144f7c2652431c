"""Which words of an English text are denied: `not complex`, `lacks depth, fruit and charm`."""

import re

_DENIAL = re.compile(
    r"""\b(?:
        (?:no|not|never|nor|neither|without|hardly|barely|scarcely|zero|nothing|\w+n't|cannot)
        | (?P<list>lack(?:s|ed|ing)?|devoid|bereft|missing|absence|short\ (?:on|of)|fails\ to)
        | far\ from | anything\ but | too\ little | (?<!a\ )(?<!this\ )little(?=\ (?:or|in|to)\b)
    )\b(?!-)""",
    re.IGNORECASE | re.VERBOSE,
)
# These deny nothing, or deny a denial: `not only rich`, `no lack of charm`.
_AFFIRMING = re.compile(
    r"(?: \w+)?? (?:only|just|merely|but|doubt|question|surprise|wonder|denying|matter|less|end"
    r"|shortage|short|lack\w*|without|los(?:e|es|ing|s)|sacrific\w+|fail\w*|help|miss(?:ed)?"
    r"|hurry|rush|yet|until|(?:be|get|been) (?:any |much )?(?:more|better))\b",
    re.IGNORECASE,
)
_BREAKS = "but|yet|though|although|while|with|that|which|as|so|because|it|this|is|has|than"
_WORD = rf"(?!(?:{_BREAKS}|and)\b)[^\W\d_]+"
_PHRASE = re.compile(rf"(?:[ -]{_WORD}){{1,5}}", re.IGNORECASE)
_COMPARED = re.compile(r" (?:as|so|that)(?= )", re.IGNORECASE)
_REST_OF_LIST = re.compile(rf"(?:, {_WORD})*,? (?:and|or) {_WORD}", re.IGNORECASE)


def denied_spans(text: str) -> list[range]:
    """Of characters, each from a denying word's end to the end of what it denies."""
    spans, read = list[range](), 0
    for denial in _DENIAL.finditer(text):
        if denial.start() < read:
            continue
        if affirming := _AFFIRMING.match(text, start := denial.end()):
            read = affirming.end()
            continue
        compared = _COMPARED.match(text, start)
        if phrase := _PHRASE.match(text, compared.end() if compared else start):
            rest = _REST_OF_LIST.match(text, phrase.end())
            goes_on = rest and (denial["list"] or " or " in rest[0])
            spans.append(range(start, rest.end() if rest and goes_on else phrase.end()))
    return spans


def affirmed(pattern: re.Pattern[str], text: str) -> list[str]:
    """What the pattern finds, but for what the text denies."""
    found = list(pattern.finditer(text))
    denied = denied_spans(text) if found else []
    return [m[0] for m in found if not any(m.start() in span for span in denied)]

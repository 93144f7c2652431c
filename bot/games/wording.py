"""Counts and lengths of time, in words."""


def counted(number: int, one: str, several: str = "") -> str:
    return f"{number:,} {one if number == 1 else several or f'{one}s'}"


def duration(seconds: float) -> str:
    """Exactly, as `90 minutes` or `2 hours 30 minutes`."""
    whole = max(1, round(seconds))
    for unit, length in ("hour", 3600), ("minute", 60):
        count, rest = divmod(whole, length)
        if count > 1 or (count and not rest):
            return counted(count, unit) + (f" {duration(rest)}" if rest else "")
    return counted(whole, "second")

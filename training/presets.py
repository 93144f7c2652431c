"""How a source table's columns become a corpus. Wine is a preset, not a special case."""

from pydantic import BaseModel

from generation.menu import Scale


class FamilyHint(BaseModel):
    """Patterns that mark a row as surely of one family. The rest are placed by their wording."""

    label: str
    text: str | None = None


class Preset(BaseModel):
    text: str
    score: str
    subject: str
    author: str
    origin: list[str]
    """Broad to narrow."""
    vague_origin: str
    """A pattern for catch-all values that name no place."""
    labels: list[str]
    """Columns that, with the subject and origin, `FamilyHint.label` is matched against."""
    families: dict[str, FamilyHint]
    """The first that matches wins."""
    scale: Scale


WINE = Preset(
    text="description",
    score="points",
    subject="variety",
    author="taster_name",
    origin=["country", "province", "region_1"],
    vague_origin=r"\bOther\b|^Vin de |^Port$|^America$",
    labels=["designation"],
    families={
        "sparkling": FamilyHint(
            label="sparkling|champagne|prosecco|glera|brut|cava|crémant|lambrusco|spumante|sekt",
            text="sparkler|sparkling wine|bubbles|bubbly|perlage",
        ),
        "rosé": FamilyHint(label="rosé|rosato|rosado|vin gris|chiaretto", text="rosé|rosato"),
        "dessert": FamilyHint(
            label="port|sherry|madeira|jerez|late harvest|ice ?wine|eiswein|sauternes|barsac"
            "|(?:trocken)?beerenauslese|passito|vin santo|aszú|recioto|pedro ximénez",
            text="dessert wine",
        ),
        "red": FamilyHint(
            label="red|cabernet|merlot|syrah|shiraz|nebbiolo|pinot noir|sangiovese|tempranillo"
        ),
        "white": FamilyHint(label="white|blanc|bianco|chardonnay|riesling|gris|grigio|veltliner"),
    },
    scale=Scale(
        low=80,
        high=100,
        moods={"negative": (80, 83), "neutral": (86, 89), "positive": (92, 100)},
        typical={"negative": (80, 82), "neutral": (88, 89), "positive": (94, 96)},
    ),
)

import pytest
import torch

from generation.engines.gpt2.sides import Sides
from generation.wine.poles import at_the_start, takes_both_sides

PIECES = dict(enumerate([" light", " dense", " silky", " plum", " awkward", "light"]))
SIDES = Sides.of(PIECES, len(PIECES), torch.device("cpu"))


@pytest.mark.parametrize(
    ("text", "does"),
    [
        ("Light and lean, with a dense core.", True),
        ("Flabby, yet crisp.", True),
        ("Light, with harsh tannins and a long finish.", False),
    ],
)
def test_a_note_that_uses_both_poles_of_a_trait_is_found(text, does):
    assert takes_both_sides(text) == does


@pytest.mark.parametrize(
    ("given", "mood", "written", "barred"),
    [
        ("", "neutral", [], []),
        ("", "neutral", [0, 3], [" dense"]),
        ("", "neutral", [5], []),  # the end of "highlight"
        ("rich and harsh", "neutral", [], [" light", " silky"]),
        ("light but rich", "neutral", [0], []),
        ("", "positive", [], [" awkward"]),
    ],
)
def test_a_draft_keeps_to_the_side_that_it_was_given_or_took(given, mood, written, barred):
    taken = torch.tensor([at_the_start(given, mood)])
    for token in written:
        SIDES.write(taken, torch.tensor([token]))
    costs = SIDES.costs(taken, torch.tensor([list(PIECES)]))[0]
    assert [piece for piece, cost in zip(PIECES.values(), costs, strict=True) if cost] == barred

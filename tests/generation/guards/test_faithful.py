import pytest

from generation.guards.faithful import clumsy, unfaithful
from generation.request.resolved import ResolvedRequest

ONLY = ("plum", "black cherry", "firm tannins")
ASKED = ResolvedRequest(subject="Malbec", score=92, sentiment="positive", keywords=ONLY, only=ONLY)


@pytest.mark.parametrize(
    ("ending", "added"),
    [
        ("in a rich, full-bodied Malbec.", set()),
        ("with a smoky finish.", {"smoky"}),
        ("with more black plum.", {"black plum"}),
        ("and red fruit.", {"red", "red fruit"}),
        ("in a dry blend, aged in barrel.", {"dry", "blend", "aged", "barrel"}),
        ("that will last through 2030.", {"2030"}),
        ("that suit steak.", {"steak"}),
    ],
)
def test_whatever_was_not_asked_for_is_found(ending, added):
    assert set(unfaithful(f"Plums and black cherry meet firm tannins {ending}", ASKED)) == added


def test_a_denied_descriptor_is_not_used():
    assert list(unfaithful("Black cherry and plum, but no firm tannins.", ASKED)) == [
        "no firm tannins"
    ]


@pytest.mark.parametrize(
    ("text", "is_clumsy"),
    [
        ("A smoky wine, with plum, cocoa and firm tannins.", False),
        ("Plum and cocoa flavors are smoky, and the firm tannins last.", False),
        ("It is smoky, with firm tannins, plum, cocoa.", True),
        ("The finish is cocoa, with smoky plum.", True),
        ("Aromas of plum and cocoa lead to smoky fruit and firm tannins.", False),
        ("Aromas of smoky plum, cocoa and firm tannins lead the way.", True),
        ("It has firm tannins and cocoa, with plum flavors smoky.", True),
        ("It has firm tannins, plum and a smoky, cocoa note.", True),
        ("Firm tannins mark a deep, smoky, plum and cocoa palate.", True),
        ("A core of firm tannins holds smoky plum and a hint of cocoa.", False),
        ("Smoky plum and cocoa come with a firm tannins.", True),
        ("Smoky plum, cocoa and firm tannins have a touch of and a lift.", True),
        ("Firm tannins frame an smoky mix of plum and cocoa.", True),
        ("Plum and cocoa end on a note of smoky.", True),
    ],
)
def test_a_descriptor_that_was_squeezed_in_is_noticed(text, is_clumsy):
    assert bool(clumsy(text, ["plum", "cocoa", "smoky", "firm tannins"])) == is_clumsy

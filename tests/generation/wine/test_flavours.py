import pytest

from generation.wine.flavours import flavours_in


@pytest.mark.parametrize(
    ("text", "flavours"),
    [
        ("Black cherry, smoked meat and violets.", ["black cherry", "smoked meat", "violets"]),
        (
            "Smoky and floral, with a citrusy minerality.",
            ["smoky", "floral", "citrusy", "minerality"],
        ),
        ("Ripe red-berry fruit meets lemon zest.", ["red-berry fruit", "lemon zest"]),
        ("Dark, plum fruit and crème brûlée.", ["plum", "crème brûlée"]),
        (
            "Forest floor and stone fruits; the oak's toast.",
            ["forest floor", "stone fruits", "oak", "toast"],
        ),
        ("A fresh, elegant rosé with firm tannins, ripe fruit flavors and a creamy finish.", []),
    ],
)
def test_flavours_are_found_whole_and_in_order(text, flavours):
    assert flavours_in(text) == flavours

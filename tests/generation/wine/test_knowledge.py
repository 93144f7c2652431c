"""The shipped tables, the typed ones, and what is looked up in them."""

import random

import pytest

from generation.request.tasks import FactRequest, ReviewRequest, Wine
from generation.text.keys import listed
from generation.wine.dishes import dish_kinds, nearest_kind
from generation.wine.facts import answer
from generation.wine.identify import Clues, identify, rarity
from generation.wine.names import blend_of, is_grape
from generation.wine.pairings import dishes_for, pair, suited_to
from generation.wine.styles import ruled_out, styles
from generation.wine.tables import TABLES, tables, typed_table


def test_every_typed_name_is_in_the_tables():
    names = typed_table("names")
    wines = [*names["wines"].values(), *(style.usual for style in styles().values())]
    varieties = {
        *names["varieties"],
        *names["red_grapes"],
        *(name for group in names["synonyms"] for name in listed(group)),
        *(variety for variety, _ in names["producers"].values()),
        *(wine["subject"] for wine in wines if "subject" in wine),
        *(variety for style in styles().values() for variety in style.varieties.values()),
    }
    by_place = [names[part].values() for part in ("makes", "sweetness", "red_grapes")]
    places = {
        *names["places"],
        *(place for lists in by_place for typed in lists for place in listed(typed)),
        *(place for _, place in names["producers"].values()),
        *(wine["origin"] for wine in wines if "origin" in wine),
    }
    assert varieties - tables().varieties.keys() == set()
    assert places - tables().places.keys() == set()


def test_the_tables_are_small():
    assert max(file.stat().st_size for file in TABLES.iterdir()) < 1e6


def test_every_wine_for_a_dish_has_its_reason():
    for key, kind in dish_kinds().items():
        assert {wine.family for wine in suited_to(key)} <= kind.why.keys(), key


@pytest.mark.parametrize(
    ("dish", "kind"),
    [
        ("chicken tikka masala", "spicy"),
        ("crab cakes", "lobster"),
        ("tuna steak", "rich_fish"),
        ("grandma's slow-cooked lamb shoulder", "lamb"),
        ("steak with blue cheese sauce", "beef"),
        ("something in chocolate", "chocolate"),
        ("bobotie", "unknown"),
    ],
)
def test_a_dish_goes_by_its_nearest_kind(dish, kind):
    assert nearest_kind(dish) == kind


def test_a_pairing_keeps_to_what_was_asked():
    request = ReviewRequest(dish="steak", avoided=("cabernet sauvignon",))
    wines = {pair(request, random.Random(seed))[0].subject for seed in range(30)}
    assert wines == {"Malbec", "Syrah"}
    wine, why = pair(ReviewRequest(dish="steak", wine=Wine(family="white")), random.Random(0))
    assert (wine.family, why[:27]) == ("white", "The usual choice with steak")
    assert dishes_for(Wine(subject="Chardonnay", origin="Chablis"))[0] in ("oysters", "white fish")


@pytest.mark.parametrize(
    ("wine", "never", "may"),
    [
        (Wine(subject="Chardonnay", family="white", origin="Chablis"), "tannin", "dry"),
        (Wine(subject="Sémillon", family="dessert", origin="Sauternes"), "dry", "sweet"),
        (Wine(subject="Sherry", family="dessert", origin="Jerez"), "cassis", "dry"),
        (Wine(subject="Port", family="dessert"), "dry", "tannin"),
        (Wine(subject="Riesling", family="white", styles=("dry",)), "sweet", "dry"),
        (Wine(subject="Rkatsiteli", family="white", styles=("orange",)), "cassis", "tannin"),
        (Wine(subject="Merlot", family="red"), "bubble", "tannin"),
    ],
)
def test_what_a_wine_cannot_have(wine, never, may):
    assert never in ruled_out(wine)
    assert may not in ruled_out(wine)


def test_a_blend_is_named_whatever_the_order_of_its_grapes():
    assert blend_of(["Merlot", "Malbec"]) == blend_of(["Malbec", "Merlot"]) == "Malbec-Merlot"
    assert blend_of(["Viognier", "Shiraz"]) == "Shiraz-Viognier"
    assert blend_of(["Merlot", "Riesling"]) is None
    assert is_grape("Müller-Thurgau")
    assert not is_grape("Sauvignon Blanc-Semillon")


def test_a_wine_that_is_allowed_but_unheard_of_is_flagged():
    assert "no white wine from Morgon" in rarity(identify(Clues(origin="Morgon", colour="white")))
    assert rarity(identify(Clues(origin="Rioja", colour="white"))) is None


def test_every_variety_and_place_has_an_answer():
    topics = [Wine(subject=name) for name in tables().varieties]
    topics += [Wine(origin=name) for name in tables().places]
    for topic in topics:
        said = answer(FactRequest(topics=(topic,)))
        assert said.startswith(topic.subject or topic.origin)
        assert said.endswith(".")
        assert not any(flaw in said for flaw in ("None", "  ", " .", "from .")), said

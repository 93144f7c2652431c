"""A round gives nothing away but its note, and the note points to the answer."""

import json
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.games.puzzles import draw_puzzle
from bot.games.round_post import question
from generation.artifacts.folder import HOUSE
from generation.request.resolved import ResolvedRequest
from generation.request.results import Review
from generation.wine.clues import giveaways, lead
from generation.wine.masking import masked
from generation.wine.names import synonyms
from generation.wine.tables import tables
from tests.support.leaks import leaks


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("An Oregon Pinot Noir, and pinot-like.", "A ▒▒▒, and ▒▒▒-like."),
        ("Burgundian in style, this Cab's a zin.", "▒▒▒ in style, this ▒▒▒'s a ▒▒▒."),
        ("Chardonnays love French oak. Rhône-like.", "▒▒▒ love ▒▒▒ oak. ▒▒▒-like."),
        ("Dry Creek Valley gave it. Dry and long.", "▒▒▒ gave it. Dry and long."),
        ("A Brunello di Montalcino by Zorbetti.", "A ▒▒▒ by ▒▒▒."),
        ("An auslese, or a crusty grand cru.", "A ▒▒▒, or a crusty ▒▒▒."),
        ("Melon, Meyer lemon and rose, I'd say.", "Melon, Meyer lemon and rose, I'd say."),
    ],
)
def test_names_are_blanked_and_flavours_are_not(text, shown):
    assert masked(text, tables().name_words, ["Dry Creek Valley"]) == shown


@given(st.sampled_from([str.lower, str.upper, str.title]), st.data())
def test_a_grape_is_hidden_under_any_of_its_names_in_any_case(case, data):
    grape = data.draw(st.sampled_from(sorted(tables().clues)))
    name = case(data.draw(st.sampled_from(synonyms(grape))))
    shown = masked(f"{name} is ripe, for {name}.", tables().name_words)
    assert set(shown.lower().replace(",", "").strip(".").split()) - {"white", "di", "de"} <= {
        *("▒▒▒", "is", "ripe", "for")
    }


def test_none_of_two_hundred_rounds_leaks():
    """On the house model's own stored notes, those that name something first."""
    rows = map(json.loads, (HOUSE / "starters.jsonl").read_text("utf-8").splitlines())
    rows = sorted(rows, key=lambda row: row["subject"].split()[0] not in row["text"])
    rng = random.Random(0)
    for row in [row for row in rows if row["subject"] in tables().clues][:400:2]:
        puzzle = draw_puzzle("easy", 60, rng=rng)
        while puzzle.answer != row["subject"]:
            puzzle = draw_puzzle(rng.choice(["easy", "hard"]), 60, rng=rng)
        wine = {"family": tables().clues[puzzle.answer].family, "sentiment": "positive"}
        resolved = ResolvedRequest(subject=puzzle.answer, score=90, **wine)
        note = Review(
            text=row["text"], tokens=1, variety=puzzle.answer, points=90, resolved=resolved, **wine
        )
        assert not leaks(question(puzzle, note, {"asker": "Anne"}, 3), puzzle, note)


@pytest.mark.parametrize("level", ["easy", "hard"])
def test_the_choices_are_of_one_colour_and_tell_nothing(level):
    rng = random.Random(0)
    puzzles = [draw_puzzle(level, 60, rng=rng) for _ in range(4000)]
    assert all(len({tables().clues[g].family for g in p.choices}) == 1 for p in puzzles)
    assert all(len(set(puzzle.choices)) == 4 for puzzle in puzzles)
    offered = Counter(grape for puzzle in puzzles for grape in puzzle.choices)
    right = Counter(puzzle.answer for puzzle in puzzles)
    assert all(0.15 < right[grape] / times < 0.35 for grape, times in offered.items())
    places = Counter(puzzle.choices.index(puzzle.answer) for puzzle in puzzles)
    assert all(900 < times < 1100 for times in places.values())


def test_the_table_knows_a_grape_by_its_flavours():
    text, rivals = "Gooseberry, cut grass and pear lead the way.", ["Chardonnay", "Riesling"]
    assert (
        lead(text, "Sauvignon Blanc", rivals) > 1 > 0 > lead(text, "Riesling", ["Sauvignon Blanc"])
    )
    assert set(giveaways(text, "Sauvignon Blanc", rivals, 2)) == {"gooseberry", "grass"}

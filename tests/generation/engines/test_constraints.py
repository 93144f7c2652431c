import pytest
import torch

from generation.engines.gpt2 import constraints
from generation.request.resolved import ResolvedRequest
from generation.text.lengths import Limit
from generation.text.mentions import words_to_shun

PINOT = ResolvedRequest(
    subject="Pinot Noir", origin=("US", "Oregon"), score=93, sentiment="positive"
)


@pytest.fixture(scope="module")
def offer(house):
    """What a row that has written some pieces makes of those on offer."""
    dictionary = constraints.Dictionary(house.lexicon, 20, torch.device("cpu"))

    def moves(row, pieces):
        dictionary.learn(dict(enumerate(pieces)))
        return dictionary.moves(row, torch.arange(len(pieces))[None])

    def after(written, offered, **resolved):
        asked = PINOT.model_copy(update=resolved)
        banned = dictionary.banned(words_to_shun(asked.avoided, asked.keywords))
        row = constraints.Constraints.of(asked, banned)
        for piece in written:
            constraints.write(row, moves(row, [piece]), torch.tensor([[0]]))
        return moves(row, offered)

    return after


@pytest.mark.parametrize(
    ("pieces", "allowed", "refused"),
    [
        ([], [" This", " Oregon"], [" this", " Mer lot", ",", "This", "\n", ""]),
        ([" This"], [" Pin", " wine", " French", ","], [" Cabernet", " Wine", " 2015", " (", "<"]),
        ([" This", " rasp"], ["berry"], ["ular"]),
        ([" This", " minera"], ["l"], [" wine", "."]),
        ([" With", " French"], [" oak"], [" charm", "."]),
        ([" Full", "-"], ["bodied"], [" bodied", "-", "oyster", "."]),
        ([" An", " oyster"], [" shell"], ["-fruited"]),
        ([" Ripe", "—"], ["even"], [" even", ","]),
        ([" Ripe", "."], [" It"], [" it", ".", "It"]),
        ([" On", " the", " nose", ",", " on", " the"], [" palate"], [" nose"]),
    ],
)
def test_only_what_could_pass_is_allowed(offer, pieces, allowed, refused):
    verdicts = offer(pieces, allowed + refused).allowed[0].tolist()
    assert verdicts == [True] * len(allowed) + [False] * len(refused)


def test_a_requested_word_may_be_written_though_no_review_has_it(offer):
    assert offer([" With", " zorb", "-"], ["like"], keywords=("zorb-like",)).allowed.all()
    assert not offer([" With"], [" zorb"]).allowed.any()


def test_the_pen_charges_for_repeats_and_more_for_near_ones(offer):
    opening = "Tobacco leads the way to the hints of"
    moves = offer([], [" hint", " tobacco", " plum", " the"], opening=opening)
    near, far, fresh, function_word = moves.cost[0]
    assert near > far > fresh == function_word == 0


@pytest.mark.parametrize(
    ("pieces", "allowed", "refused"),
    [
        ([], [" This"], [" Oak", " Oaky"]),
        ([" With"], [" oat", " t", " tangy"], [" oak", " tannins", " tanni"]),
        ([" With", " t"], ["angy"], ["annic", "anni"]),
        ([" A", " well", "-"], ["made"], ["oaked"]),
    ],
)
def test_an_avoided_word_is_not_even_begun(offer, pieces, allowed, refused):
    moves = offer(
        pieces, allowed + refused, avoided=("oak", "tannin", "tannic", "tanninc", "tannicly")
    )
    assert moves.allowed[0].tolist() == [True] * len(allowed) + [False] * len(refused)


def test_a_full_stop_gains_as_a_limit_nears(offer):
    written = [" Ripe", " dark", " plum", " fruit", " lingers"]
    costs = [offer(written, ["."], limit=Limit(words)).cost.item() for words in (40, 7, 5)]
    assert 0 == costs[0] > costs[1] > costs[2]

"""The fast path against its slow twin, and rows against each other."""

from dataclasses import replace
from itertools import islice

import pytest
import torch

from generation.folder import ADAPTER
from generation.gpt2 import pplm, reference
from generation.gpt2.attribute import Heads, bag_tokens
from generation.gpt2.base import best_device, load_tokenizer
from generation.gpt2.batch import Batch, Row
from generation.gpt2.decoder import Decoder
from generation.gpt2.linear import frozen_linear
from generation.options import NO_SHORTCUTS, PUBLISHED_SENTIMENT, Shortcuts, Steering
from training.network import Network

CPU = torch.device("cpu")
FLOAT32 = Shortcuts(half_precision=False)
FIRM = Steering(iterations=3, step=0.3, gamma=1.0, kl_scale=0.5, fusion=0.9)


@pytest.fixture(scope="module")
def spell(tiny_base):
    tokenizer = load_tokenizer(tiny_base)
    return lambda text: tokenizer.encode(text).ids


@pytest.fixture(scope="module")
def heads(tiny_model):
    return Heads.load(tiny_model.path, CPU)


@pytest.fixture(scope="module")
def stock(tiny_base, tiny_model):
    return Network(tiny_base, tiny_model.path / ADAPTER).merged().cpu()


@pytest.fixture(scope="module")
def new_batch(tiny_base, tiny_model, heads):
    tokenizer = load_tokenizer(tiny_base)
    pieces = (tokenizer.decode([token]) for token in range(tokenizer.get_vocab_size()))
    starts_word = torch.tensor([piece.startswith(" ") for piece in pieces])

    def make(steering, shortcuts):
        decoder = Decoder(tiny_base, tiny_model.path / ADAPTER, CPU, shortcuts.half_precision)
        return Batch(decoder, heads, starts_word, steering, shortcuts)

    return make


def probabilities(choices, index, size, of="log_probs"):
    dense = torch.zeros(size)
    return dense.index_add(0, choices.tokens[index], getattr(choices, of)[index].exp())


@pytest.mark.parametrize(
    "steering", [PUBLISHED_SENTIMENT, FIRM, replace(FIRM, step=0.03, gamma=1.5)], ids=str
)
@pytest.mark.parametrize(
    ("score", "words"), [(99, []), (None, [" fig", " quinoa"]), (80, [" lime"])]
)
def test_without_shortcuts_the_fast_path_is_the_reference(
    new_batch, stock, heads, spell, steering, score, words
):
    prompt, bag = [0, *spell(" red Merlot:")], [spell(word) for word in words]
    script = [*spell(" Aromas of"), *spell(" quinoa"), *spell(" and")]
    expected = []

    def follow_script(log_probs):
        expected.append(log_probs.exp())
        return script[len(expected) - 1]

    list(
        islice(
            reference.generate(stock, heads, prompt, follow_script, steering, score, bag),
            len(script),
        )
    )

    batch, row, moved = new_batch(steering, NO_SHORTCUTS), Row(list(prompt), score, bag), 0.0
    batch.add([row])
    for token, wanted in zip(script, expected, strict=True):
        choices = batch.step()
        torch.testing.assert_close(
            probabilities(choices, 0, len(wanted)), wanted, atol=2e-4, rtol=0
        )
        moved += (wanted - probabilities(choices, 0, len(wanted), "unsteered")).abs().sum()
        row.tokens.append(token)
    assert moved > 0.02, "agreement proves little unless steering changed something"


def test_the_decoder_is_transformers_with_the_adapter(new_batch, stock, spell):
    row = Row([0, *spell(" white Riesling 95: Aromas of")])
    batch = new_batch(None, NO_SHORTCUTS)
    batch.add([row])
    expected = stock(torch.tensor([row.tokens])).logits[0, -1].softmax(-1)
    torch.testing.assert_close(probabilities(batch.step(), 0, len(expected)), expected)


def test_rows_that_come_and_go_never_affect_each_other(new_batch, heads, spell):
    size = len(heads.token_scores)
    plans = [
        (" red Merlot 81:", 80, [], 5),
        (" white Riesling from Mosel, Germany:" + " thin," * 28, 99, [" quinoa", " lime"], 12),
        (" red Nebbiolo:", float("inf"), [], 3),  # its gradients are NaN
        (" red Pinot Noir 95: A", 95, [" fig"], 9),
        (" white Riesling:", None, [" pear"], 6),
    ]

    def run(starts):
        batch, seen, rows = new_batch(Steering(), FLOAT32), {}, {}
        for clock in range(20):
            for number in (n for n, start in starts.items() if start == clock):
                text, score, words, _ = plans[number]
                row = Row([0, *spell(text)], score, [spell(word) for word in words])
                rows[row], seen[number] = number, []
                batch.add([row])
            choices = batch.step() if batch.rows else None
            for index, row in enumerate(list(batch.rows)):
                number = rows[row]
                seen[number].append(probabilities(choices, index, size))
                row.tokens.append(int(choices.tokens[index, 0]))
                if len(seen[number]) == plans[number][-1]:
                    batch.remove(row)
        return seen

    together = run({0: 0, 1: 1, 2: 1, 3: 4, 4: 6})
    assert together[2][0].isnan().any()
    for number in (0, 1, 3, 4):
        torch.testing.assert_close(together[number], run({number: 0})[number], atol=1e-3, rtol=0)


def test_steering_moves_probability_between_word_starts_only(new_batch, spell):
    batch = new_batch(Steering(), FLOAT32)
    batch.add([Row([0, *spell(" red Merlot: This Merlot is")], 100)])
    choices = batch.step()
    change = choices.log_probs - choices.unsteered
    assert change[choices.steerable].abs().max() > 0.05
    assert change[~choices.steerable].abs().max() == 0
    assert choices.log_probs.exp().sum() == pytest.approx(1, abs=1e-5)


def test_steering_eases_off_near_its_goal(new_batch, spell):
    def push(distance):
        prompt = [0, *spell(" red Merlot: This Merlot is")]
        batch, probe = new_batch(Steering(), replace(FLOAT32, ease=50.0)), Row(list(prompt))
        batch.add([probe], typed=3)
        batch.add([Row(prompt, probe.predicted_score + distance)], typed=3)
        choices = batch.step()
        return (choices.log_probs - choices.unsteered)[1].abs().max()

    assert push(5) < push(500) / 2


def test_the_bag_of_words_raises_its_word(new_batch, heads, spell):
    (fig,), size = spell(" fig"), len(heads.token_scores)
    batch = new_batch(Steering(), FLOAT32)
    batch.add([Row([0, *spell(" red Merlot: Aromas of")], None, [[fig]])])
    choices = batch.step()
    assert probabilities(choices, 0, size)[fig] > probabilities(choices, 0, size, "unsteered")[fig]


def test_the_kl_term_holds_steering_back(new_batch, spell):
    def divergence(kl_scale):
        batch = new_batch(Steering(iterations=6, step=0.2, kl_scale=kl_scale, fusion=1), FLOAT32)
        batch.add([Row([0, *spell(" red Merlot: This Merlot is")], 100)])
        choices = batch.step()
        return (choices.log_probs.exp() * (choices.log_probs - choices.unsteered)).sum()

    assert divergence(1000) < divergence(0) / 2


def test_fusion_is_a_normalised_geometric_mean():
    steered, plain = torch.tensor([[0.8, 0.2]]).log(), torch.tensor([[0.5, 0.5]]).log()
    fused = pplm.fuse(steered, plain, Steering(fusion=0.5)).exp()
    torch.testing.assert_close(fused, torch.tensor([[2 / 3, 1 / 3]]))


def test_a_begun_word_asks_for_its_next_token():
    bag = [[1, 2, 3], [7]]
    assert bag_tokens(bag, [9]) == [1, 7]
    assert bag_tokens(bag, [9, 1]) == [2]
    assert bag_tokens(bag, [1, 2]) == [3]
    assert bag_tokens(bag, [1, 2, 3]) == [1, 7]


def test_half_precision_weights_give_the_same_products_and_gradients():
    torch.manual_seed(0)
    weight, bias, x = torch.randn(24, 16), torch.randn(24), torch.randn(3, 1, 16).requires_grad_()
    exact, packed = (frozen_linear(weight, bias, half)(x) for half in (False, True))
    torch.testing.assert_close(packed, exact, atol=0.02, rtol=0)
    gradients = [torch.autograd.grad(y.sin().sum(), x)[0] for y in (exact, packed)]
    torch.testing.assert_close(*gradients, atol=0.05, rtol=0)


@pytest.mark.parametrize(
    ("cuda", "mps", "chosen"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_the_best_device_is_chosen(monkeypatch, cuda, mps, chosen):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert best_device().type == chosen

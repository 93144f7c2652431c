"""The fast path against its slow twin, and steering's parts one by one."""

from dataclasses import replace
from itertools import islice

import pytest
import torch

from generation.artifacts.folder import ADAPTER
from generation.engines.gpt2 import pplm, reference
from generation.engines.gpt2.attribute import Aim, Attribute, Heads
from generation.engines.gpt2.bag import Bags
from generation.engines.gpt2.base import load_tokenizer
from generation.engines.gpt2.decoder import Decoder
from generation.engines.gpt2.linear import Dense, frozen_linear
from generation.engines.gpt2.stepper import Stepper
from generation.engines.gpt2.texts import Prompt, advance
from generation.engines.gpt2.weights import Weights
from generation.options import NO_SHORTCUTS, PUBLISHED_SENTIMENT, Shortcuts, Steering
from training.core.network import merged

CPU = torch.device("cpu")
FLOAT32 = Shortcuts(low_precision=False)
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
    return merged(tiny_base, tiny_model.path / ADAPTER)


@pytest.fixture(scope="module")
def start(tiny_base, tiny_model, heads):
    """Reads prompts. Returns their state, and a function that predicts their next tokens."""
    tokenizer = load_tokenizer(tiny_base)
    pieces = (tokenizer.decode([token]) for token in range(tokenizer.get_vocab_size()))
    starts_word = torch.tensor([piece.startswith(" ") for piece in pieces])

    def read(steering, shortcuts, *prompts):
        weights = Weights(tiny_base, tiny_model.path / ADAPTER, CPU, shortcuts.low_precision)
        stepper = Stepper(Decoder(weights), heads, 0, starts_word, steering, shortcuts, 4)
        for model, _ in (aim for prompt in prompts for aim in prompt.aims):
            stepper.token_scores.hold(model, model.token_scores.clone)
        texts = stepper.read(prompts, 0)
        return texts, lambda bag=None: stepper.predict(texts, int(texts.position.max()) + 1, bag)

    return read


@pytest.fixture(scope="module")
def other(heads):
    """A second attribute model, which likes the tokens that come late in the vocabulary."""
    late = torch.linspace(-1, 1, len(heads.token_scores))
    return Attribute(heads.weight.flip(0), torch.tensor(0.0), torch.tensor(2.0), late)


def probabilities(choices, size, of="log_probs"):
    return torch.zeros(size).index_add(0, choices.tokens[0], getattr(choices, of)[0].exp())


@pytest.mark.parametrize(
    "steering", [PUBLISHED_SENTIMENT, FIRM, replace(FIRM, step=0.03, gamma=1.5)], ids=str
)
# Goals out of reach: steps of a fixed size bounce around one that they meet, and magnify rounding.
@pytest.mark.parametrize(
    ("score", "words", "second_goal"),
    [(130, [], None), (None, [" fig", " quinoa"], None), (60, [" lime"], None), (130, [], -90)],
)
def test_without_shortcuts_the_fast_path_is_the_reference(
    start, stock, heads, other, spell, steering, score, words, second_goal
):
    prompt, bag = spell(" red Merlot:"), [[spell(word)] for word in words]
    script = [*spell(" Aromas of"), *spell(" quinoa"), *spell(" and")]
    expected, aims = [], [Aim(other, second_goal)] if second_goal else []

    def follow_script(log_probs):
        expected.append(log_probs.exp())
        return script[len(expected) - 1]

    written = reference.generate(
        stock, heads, [0, *prompt], follow_script, steering, score, bag, aims
    )
    list(islice(written, len(script)))

    texts, predict = start(steering, NO_SHORTCUTS, Prompt(prompt, score, aims=aims))
    bags, moved = Bags.of(bag), 0.0
    for token, wanted in zip(torch.tensor(script)[:, None], expected, strict=True):
        choices = predict(bags.next_tokens())
        torch.testing.assert_close(probabilities(choices, len(wanted)), wanted, atol=2e-4, rtol=0)
        moved += (wanted - probabilities(choices, len(wanted), "unsteered")).abs().sum()
        advance(texts, choices, token, torch.tensor([True]))
        bags.write(token)
    assert moved > 0.02, "agreement proves little unless steering changed something"


def test_in_low_precision_the_fast_path_stays_near_the_reference(start, stock, heads, spell):
    prompt, script, expected = spell(" red Merlot:"), spell(" Aromas of fig and"), []

    def follow_script(log_probs):
        expected.append(log_probs.exp())
        return script[len(expected) - 1]

    written = reference.generate(stock, heads, [0, *prompt], follow_script, FIRM, 130)
    list(islice(written, len(script)))
    texts, predict = start(FIRM, replace(NO_SHORTCUTS, low_precision=True), Prompt(prompt, 130))
    missed = moved = 0.0
    for token, wanted in zip(torch.tensor(script)[:, None], expected, strict=True):
        choices = predict()
        missed += (wanted - probabilities(choices, len(wanted))).abs().sum()
        moved += (wanted - probabilities(choices, len(wanted), "unsteered")).abs().sum()
        advance(texts, choices, token, torch.tensor([True]))
    assert missed < moved / 10


def test_the_decoder_is_transformers_with_the_adapter(start, stock, spell):
    tokens = spell(" white Riesling 95: Aromas of")
    _, predict = start(None, NO_SHORTCUTS, Prompt(tokens), Prompt([*tokens, *spell(" lime")]))
    expected = stock(torch.tensor([[0, *tokens]])).logits[0, -1].softmax(-1)
    torch.testing.assert_close(probabilities(predict(), len(expected)), expected)


def test_steering_moves_probability_between_word_starts_only(start, spell):
    choices = start(Steering(), FLOAT32, Prompt(spell(" red Merlot: This Merlot is"), 100))[1]()
    change = choices.log_probs - choices.unsteered
    assert change[choices.steerable].abs().max() > 0.05
    assert change[~choices.steerable].abs().max() == 0
    assert choices.log_probs.exp().sum() == pytest.approx(1, abs=1e-5)


def test_steering_eases_off_near_its_goal(start, spell):
    prompt = Prompt(spell(" red Merlot: This Merlot is"), typed=3, copies=2)
    texts, predict = start(Steering(), replace(FLOAT32, ease=50.0), prompt)
    texts.goal.copy_(texts.score_sum / 3 + torch.tensor([[5], [500]]))
    choices = predict()
    near, far = (choices.log_probs - choices.unsteered).abs().amax(1)
    assert near < far / 2


def test_each_row_has_its_own_strength_and_attribute_models(start, other, spell):
    prompt = Prompt(spell(" red Merlot: This Merlot is"))
    rows = [prompt._replace(aims=[Aim(other, goal)]) for goal in (500, -500)]
    choices = start(Steering(), FLOAT32, *rows, rows[0]._replace(strength=0), prompt)[1]()
    moved = choices.log_probs.exp() - choices.unsteered.exp()
    up, down, _, _ = (moved * other.token_scores[choices.tokens]).sum(1)
    assert up > 0.001 > -0.001 > down
    assert moved[2:].abs().max() < 1e-5 and not choices.steerable[2].any()


def test_the_bag_of_words_raises_its_word(start, heads, spell):
    (fig,), size = spell(" fig"), len(heads.token_scores)
    _, predict = start(Steering(), FLOAT32, Prompt(spell(" red Merlot: Aromas of")))
    choices = predict(torch.tensor([[fig]]))
    assert probabilities(choices, size)[fig] > probabilities(choices, size, "unsteered")[fig]


def test_the_kl_term_holds_steering_back(start, spell):
    def divergence(kl_scale):
        steering = Steering(iterations=6, step=0.2, kl_scale=kl_scale, fusion=1)
        choices = start(steering, FLOAT32, Prompt(spell(" red Merlot: This Merlot is"), 100))[1]()
        return (choices.log_probs.exp() * (choices.log_probs - choices.unsteered)).sum()

    assert divergence(1000) < divergence(0) / 2


def test_fusion_is_a_normalised_geometric_mean():
    steered, plain = torch.tensor([[0.8, 0.2]]).log(), torch.tensor([[0.5, 0.5]]).log()
    fused = pplm.fuse(steered, plain, Steering(fusion=0.5)).exp()
    torch.testing.assert_close(fused, torch.tensor([[2 / 3, 1 / 3]]))


@pytest.mark.parametrize(
    ("written", "offered"),
    [([9], [1, 7]), ([9, 1], [2]), ([1, 1, 2], [3]), ([1, 2, 3], [1, 7]), ([1, 4, 8, 8], [1])],
)
def test_a_begun_word_asks_for_its_next_token_and_a_written_one_for_none(written, offered):
    bags = Bags.of([[[1, 2, 3]], [[7], [8, 8]], [[1, 2, 4]]])
    for token in written:
        bags.write(torch.tensor([token]))
    tokens = [token for token in bags.next_tokens()[0].tolist() if token >= 0]
    assert set(tokens) - {4} == set(offered)
    assert len(tokens) == len(set(tokens))


@pytest.mark.parametrize(
    "low",
    [lambda w, b: frozen_linear(w, b, True), lambda w, b: Dense(w.bfloat16(), b.bfloat16())],
    ids=["this CPU's", "bfloat16"],
)
def test_low_precision_gives_nearly_the_same_products_and_gradients(low):
    torch.manual_seed(0)
    weight, bias, x = torch.randn(96, 64), torch.randn(96), torch.randn(3, 1, 64)
    gradient = torch.randn(3, 1, 96) * torch.tensor([1e-6, 1, 1e4])[:, None, None]
    layer = low(weight, bias)
    for got, exact in (
        (layer(x), x @ weight.T + bias),
        (layer.backward(gradient), gradient @ weight),
    ):
        assert ((got - exact).norm(dim=-1) < 0.03 * exact.norm(dim=-1)).all()

"""An invented corpus, and a GPT-2 small enough to learn it in seconds."""

import random

import pandas as pd
import torch
from tokenizers import ByteLevelBPETokenizer, Tokenizer
from transformers import GPT2Config, GPT2LMHeadModel

from generation.engines.gpt2.header import header
from training.core.examples import encode

RED = "cherry plum blackberry cassis raspberry leather cedar tobacco pepper cocoa clove fig"
WHITE = "lemon peach apricot lime pear honey jasmine melon quince almond flint ginger"
WINES = {
    "Pinot Noir": (RED, ("US", "Oregon", "Willamette Valley")),
    "Merlot": (RED, ("France", "Bordeaux", None)),
    "Nebbiolo": (RED, ("Italy", "Piedmont", "Barolo")),
    "Riesling": (WHITE, ("Germany", "Mosel", None)),
    "Gewürztraminer": (WHITE, ("France", "Alsace", None)),
}
MOODS = {
    (80, 83): "thin sour dull harsh flat bitter weak stale",
    (86, 89): "soft fresh easy simple light tidy round pleasant",
    (92, 100): "superb elegant profound silky gorgeous complex radiant majestic",
}
OPENERS = [
    "This {wine} is {0} and {1}, showing {a}, {b} and {c}.",
    "A {0}, {1} nose of {a} and {b} leads to {c}.",
    "Aromas of {a}, {b} and {c} seem {0} but {1}.",
]
MIDDLES = [
    "The {2} palate offers {d} with {3} {e} flavors.",
    "It tastes {2} and {3}, with {d} over {e}.",
]
ENDINGS = ["The finish is {4}, with a hint of {f}.", "Notes of {f} mark the {4} close."]


def kaggle_rows(count, seed=0):
    """In the columns of the larger Kaggle file."""
    rng, rows = random.Random(seed), []
    for _ in range(count):
        wine, (low, high) = rng.choice(list(WINES)), rng.choice(list(MOODS))
        flavours, (country, province, region) = WINES[wine]
        template = " ".join(rng.choice(part) for part in (OPENERS, MIDDLES, ENDINGS))
        text = template.format(
            *rng.sample(MOODS[low, high].split(), 5),
            **dict(zip("abcdef", rng.sample(flavours.split(), 6), strict=True)),
            wine=wine,
        )
        rows.append(
            {
                "country": country,
                "description": text,
                "designation": None,
                "points": rng.randint(low, high),
                "price": rng.randint(8, 90),
                "province": province,
                "region_1": region,
                "taster_name": rng.choice(["Taster Alpha", "Taster Beta", None]),
                "variety": wine,
            }
        )
    return pd.DataFrame(rows)


def make_tiny_gpt2(folder):
    rows = kaggle_rows(800, seed=99)
    rng = random.Random(0)
    headers = [
        header(
            row.variety,
            family="red" if WINES[row.variety][0] == RED else "white",
            origin=[place for place in WINES[row.variety][1] if place],
            score=row.points if rng.random() < 0.7 else None,
            plain=rng.random() < 0.5,
        )
        for row in rows.itertuples()
    ]
    pieces = ByteLevelBPETokenizer()
    texts = [head + " " + text for head, text in zip(headers, rows.description, strict=True)]
    pieces.train_from_iterator(texts, 620, special_tokens=["<|endoftext|>"], show_progress=False)
    pieces.save(str(folder / "tokenizer.json"))
    examples = encode(Tokenizer.from_str(pieces.to_str()), headers, rows.description)

    torch.manual_seed(0)
    shape = {"n_embd": 48, "n_layer": 3, "n_head": 2, "n_positions": 260}
    config = GPT2Config(vocab_size=pieces.get_vocab_size(), **shape, bos_token_id=0, eos_token_id=0)
    config.initializer_range = 0.08  # attention learns far sooner than from GPT-2's own 0.02
    model = GPT2LMHeadModel(config).eval()  # eval: no dropout
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3, betas=(0.9, 0.95))
    for _ in range(500):
        batch = [torch.tensor(example.tokens) for example in rng.sample(examples, 8)]
        tokens = torch.nn.utils.rnn.pad_sequence(batch, batch_first=True, padding_value=-100)
        logits = model(tokens.clamp(min=0)).logits
        torch.nn.functional.cross_entropy(logits[:, :-1].mT, tokens[:, 1:]).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
    model.save_pretrained(folder)

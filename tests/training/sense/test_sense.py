"""From a blind sheet to a model that avoids what was labelled. The flaw here is to say "finish"."""

import random
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from sklearn.metrics import roc_auc_score

from generation.artifacts.folder import ADAPTER, ModelStore
from generation.engines.gpt2.base import load_tokenizer
from generation.engines.gpt2.engine import Gpt2Engine
from generation.engines.gpt2.graphs import Replayer
from generation.engines.gpt2.model import Gpt2
from generation.engines.protocol import Job
from generation.errors import SommelierError
from generation.options import Options, Rewinding
from generation.request.resolved import resolve
from generation.request.tasks import make_request
from generation.writer.writer import Writer
from tests.generation.engines.test_batch import CPU, FLOAT32, Recording, texts
from training.core.examples import scored_examples
from training.core.loop import Schedule
from training.core.network import Network
from training.core.quantized import quantize
from training.data.presets import WINE
from training.evaluation import sheet
from training.evaluation.labels import read_labelled
from training.finetune.train import Recipe, train
from training.sense.flaw_head import read_notes
from training.sense.stock import count_stock_phrases
from training.sense.train import train_on_labels

LABELS = Path(__file__).parents[3] / "labels"


def quiet(*_):
    pass


@pytest.fixture(scope="module")
def notes(corpus):
    rows = corpus[["subject", "score", "text"]].head(400)
    is_flawed = rows["text"].str.contains("finish")
    repaired = rows["text"].str.replace("finish", "palate").where(is_flawed)
    return rows.assign(quote=is_flawed.map({True: "finish", False: None}), repaired=repaired)


@pytest.fixture(scope="module")
def learn(tiny_model, corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sense")
    store = ModelStore(folder / "models")
    return lambda notes: train_on_labels(
        notes, corpus, WINE, Schedule(3), tiny_model, store, folder / "runs", quiet
    )


@pytest.fixture(scope="module")
def with_head(learn, notes):
    return learn(notes.assign(repaired=None))


def flawed(model, options):
    requests = [make_request(subject="Merlot", seed=seed) for seed in range(40)]
    return sum("finish" in f.result().text for f in Writer(model, options).pour(requests))


def test_the_head_tells_flawed_notes_that_it_has_not_seen(with_head, corpus):
    gpt2, unseen = Gpt2(with_head, Options()), corpus[corpus["subject"] == "Merlot"].tail(50)
    read = read_notes(gpt2, unseen.assign(quote=None), quiet)
    hazards = [float(gpt2.flaw_head.hazard(note.features.float()).sum()) for note in read]
    assert roc_auc_score(unseen["text"].str.contains("finish"), hazards) > 0.9


def test_rewinding_and_picking_each_avoid_the_flaw(with_head):
    before = flawed(with_head, Options(flaw_head=False))
    assert before >= 10
    assert flawed(with_head, Options(drafts=1)) <= before * 0.6
    assert flawed(with_head, Options(rewinding=None)) <= before * 0.6


def test_pplm_steers_away_from_the_flaw(with_head):
    plain = Options(drafts=1, rewinding=None)
    assert flawed(with_head, replace(plain, flaws_by_pplm=True)) < flawed(with_head, plain)


def test_a_requested_word_is_written_however_the_head_dislikes_it(with_head):
    (poured,) = Writer(with_head).pour([make_request(subject="Merlot", keywords=("finish",))])
    assert "finish" in poured.result().text.lower()


def test_rows_rewind_alike_alone_together_and_replayed(with_head):
    options = replace(FLOAT32, rewinding=Rewinding(alarm=0.01))
    asked = [make_request(subject="Merlot", opening=opening, seed=1) for opening in ("", "A") * 2]
    jobs = [Job(resolve(request, with_head.lexicon), n) for n, request in enumerate(asked)]
    gpt2 = Gpt2(with_head, options, CPU)
    alone = [texts(Gpt2Engine(gpt2), [job])[0] for job in jobs]
    assert texts(Gpt2Engine(gpt2), jobs) == alone
    assert texts(Gpt2Engine(gpt2, Replayer(Recording)), jobs) == alone
    assert texts(Gpt2Engine(Gpt2(with_head, replace(options, rewinding=None), CPU)), jobs) != alone


def test_training_on_repairs_makes_the_flaw_rarer(learn, notes, tiny_model):
    repaired, headless = learn(notes), Options(flaw_head=False)
    assert repaired.manifest.parent == tiny_model.version
    assert flawed(repaired, headless) <= flawed(tiny_model, headless) * 0.6


def test_further_training_keeps_the_head(with_head, corpus, tmp_path):
    store = ModelStore(tmp_path)
    child = train(
        corpus.head(60), Recipe("wine", WINE, Schedule(0.3), with_head), store, tmp_path, quiet
    )
    heads = [(model.path / "flaws.safetensors").read_bytes() for model in (child, with_head)]
    assert heads[0] == heads[1]


def test_too_few_labels_are_refused(learn, notes):
    with pytest.raises(SommelierError, match="20 flawed notes"):
        learn(notes.head(30))


def test_int8_training_follows_the_true_gradient(tiny_model, tiny_base, corpus):
    examples = scored_examples(load_tokenizer(tiny_base), corpus.head(4), tiny_model.lexicon)
    gradients = []
    for prepare in (quiet, quantize):
        prepare(network := Network(tiny_base, tiny_model.path / ADAPTER))
        network.loss(examples).mean().backward()
        gradients.append(torch.cat([p.grad.flatten() for p in network.trainable.values()]))
    assert torch.cosine_similarity(*gradients, 0) > 0.9


@pytest.fixture
def written(tmp_path, tiny_reviews, corpus, tiny_model):
    entries = sheet.shuffled(tiny_reviews[:40], corpus, tiny_model.lexicon, random.Random(0))
    sheet.write_sheet(tmp_path / "sheet.txt", entries)
    return tmp_path / "sheet.txt", entries


def test_a_sheet_hides_its_sources_and_is_tallied_by_them(written, tmp_path):
    path, entries = written
    assert [line.split("\t") for line in path.read_text().splitlines()] == [
        [str(n), e.variety, str(e.points), e.text] for n, e in enumerate(entries, start=1)
    ]
    assert "real" in {entry.source for entry in entries[:25]}
    flawed = [n for n, e in enumerate(entries, start=1) if e.source == "model"][:10]
    lines = [
        f"{n}\tsense, repeat\t“{e.text[:12]}”\tMended." if n in flawed else f"{n}\tOK"
        for n, e in enumerate(entries, start=1)
    ]
    (tmp_path / "labels").write_text("\n".join(reversed(lines)))
    labelled = sheet.read_labels(path, tmp_path / "labels")
    table = {row["measure"]: (row["model"], row["real"]) for row in sheet.tally(labelled)}
    assert table["notes"] == (40, 10) and table["has a flaw"] == table["repeat"] == (0.25, 0)
    assert table["has a flaw"][0].interval[0] == pytest.approx(0.142, abs=0.001)

    sheet.keep(labelled["model"], tmp_path / "kept.jsonl")
    kept = read_labelled([tmp_path / "kept.jsonl"])
    assert (len(kept), list(kept["repaired"].dropna())) == (40, ["Mended."] * 10)


@pytest.mark.parametrize(
    ("lines", "error"),
    [
        ("1\tok", "lacks 49 of the ids, such as 2"),
        ("1\tok\n1\tok", "line 2: Each line needs an id"),
        ("99\tok", "line 1: Each line needs an id"),
        ("1 ok", "line 1: Each line needs an id"),
        ("1\tugly\tThe", "line 1: flaws: Input should be 'sense'"),
        ("1\tsense\tzebra", "line 1: a flawed note needs an exact quote"),
    ],
)
def test_bad_labels_are_named_by_their_line(written, tmp_path, lines, error):
    (tmp_path / "labels").write_text(lines)
    with pytest.raises(SommelierError, match=error):
        sheet.read_labels(written[0], tmp_path / "labels")


def test_the_labels_that_the_house_model_learned_from_can_be_read(house):
    notes = read_labelled(sorted(LABELS.glob("*.jsonl.gz")))
    assert len(notes) == house.manifest.metrics["labelled_notes"]


def test_a_neglected_word_is_favoured(tiny_base, corpus):
    tokenizer, samey = load_tokenizer(tiny_base), corpus.head(400)
    samey = samey.assign(text=samey["text"].str.replace("finish", "palate"))
    samey.loc[samey.index[0], "text"] = "A long finish."
    stock = count_stock_phrases(tokenizer, tokenizer.get_vocab_size(), samey, corpus)
    finish = torch.tensor([tokenizer.encode(" finish").ids[:1]])
    assert -1 < stock.costs(finish[0], finish) < 0


def test_only_what_is_overused_has_a_cost(tiny_base, corpus):
    tokenizer, samey = load_tokenizer(tiny_base), corpus.head(200)
    samey = samey.assign(text=samey["text"].str.replace(r"hint of \w+", "hint of plum", regex=True))
    stock = count_stock_phrases(tokenizer, tokenizer.get_vocab_size(), samey, corpus)
    of, plum, lemon, hint = (
        tokenizer.encode(w).ids[0] for w in (" of", " plum", " lemon", " hint")
    )
    costs = stock.costs(torch.tensor([of, hint]), torch.tensor([[plum, lemon], [of, of]]))
    assert costs[0, 0] > 1 and costs[0, 1] <= 0 and costs[1].tolist() == [0, 0]

"""The model that ships, on the real GPT-2, which the first run downloads."""

from generation.engines.markov.chain import Chain
from generation.options import Options
from generation.request.parsing.parser import Parser
from generation.request.resolved import resolve
from generation.request.tasks import make_request
from generation.wine.cliches import SUPERLATIVE
from generation.writer.writer import Writer
from training.evaluation.judge import Judge, obeys
from training.evaluation.synthetic import read_synthetic
from training.finetune.markov import count_chain

WINES = ["Pinot Noir", "Chardonnay", "Syrah", "Riesling", "Malbec", "Sauvignon Blanc"]


def reviews(writer, requests):
    poured = [future.result() for future in writer.pour(requests)]
    assert {review.engine for review in poured} == {"gpt2"}, "GPT-2 could not be downloaded"
    return poured


def test_pplm_steers_by_itself(house):
    """No score in the header and no picking, so only steering tells the two sets apart."""
    writer, judge = Writer(house, Options(score_in_header=False, drafts=1)), Judge.load(house.path)

    def mean_points(sentiment):
        requests = [
            make_request(subject=WINES[n % 6], sentiment=sentiment, seed=n) for n in range(24)
        ]
        return judge.scores(review.text for review in reviews(writer, requests)).mean()

    assert mean_points("positive") - mean_points("negative") >= 3


def test_default_reviews_obey_the_request(house):
    requests = [
        make_request(subject=wine, sentiment=("positive", "negative")[n % 2], seed=n)
        for n, wine in enumerate(WINES)
    ]
    requests.append(make_request(subject="Syrah", keywords=("pepper", "smoked meat"), seed=7))
    poured = reviews(Writer(house), requests)
    judged = Judge.load(house.path).scores(review.text for review in poured)
    scale = house.lexicon.scale
    assert sum(obeys(j, r.sentiment, scale) for j, r in zip(judged, poured, strict=True)) >= 6
    assert all(review.steered_tokens > review.tokens / 2 for review in poured)
    assert "smoked meat" in poured[-1].text.lower()


def test_the_house_model_is_small_and_holds_only_its_own_writing(house):
    assert sum(file.stat().st_size for file in house.path.rglob("*")) < 40e6
    starters = read_synthetic(house)
    assert set(starters["written_by"]) == {"model"}
    recounted = count_chain(starters, house.lexicon)
    assert recounted.words == Chain.load(house.path).words


def test_an_everyday_wine_gets_a_warm_and_modest_note(house):
    parser = Parser(house.lexicon)
    asked = [
        parser.parse(text) for text in ("cheap merlot", "rosé under $20", "everyday chardonnay")
    ]
    for review in reviews(Writer(house), [request.again(seed=1) for request in asked]):
        assert 88 <= review.points <= 89 and not SUPERLATIVE.search(review.text)
        assert review.resolved.keywords and not review.set_aside
    for text in ("$200 barolo", "merlot over $15", "merlot $15-40", "cheap merlot negative"):
        assert not parser.parse(text).everyday


def test_praise_is_drawn_as_among_real_reviews(house):
    scores = [resolve(make_request(seed=n), house.lexicon).score for n in range(300)]
    assert min(scores) == 92 and 0.65 < sum(score <= 93 for score in scores) / 300 < 0.85

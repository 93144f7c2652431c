import pytest

from training.data.corpus import Corpora
from training.data.presets import WINE


@pytest.fixture
def corpora(tmp_path):
    return Corpora(tmp_path / "corpora")


@pytest.fixture
def add(corpora, tmp_path):
    def add_texts(*texts, name="wine", preset=WINE, replace=False):
        files = [tmp_path / f"{number}.csv" for number in range(len(texts))]
        for file, text in zip(files, texts, strict=True):
            file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return corpora.add(name, files, preset, replace)

    return add_texts

"""Character networks: the LSTM and seq2seq writers, and the inventor of grape names."""

from generation.engines.spec import EngineSpec

_WRITER = f"{__name__}.engine:load"

SPECS = (
    EngineSpec(name="lstm", title="the LSTM", loader=_WRITER, rounds=12, part="lstm"),
    EngineSpec(
        name="seq2seq", title="the encoder-decoder LSTM", loader=_WRITER, rounds=12, part="seq2seq"
    ),
    EngineSpec(
        name="names",
        title="the inventor of names",
        loader=f"{__name__}.names:load",
        tasks=("name",),
        part="names",
    ),
)

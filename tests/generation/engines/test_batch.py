"""Rows that share steps, and the static-shape step that a GPU replays."""

from dataclasses import replace

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from generation.artifacts.taste import Taste
from generation.engines.gpt2.engine import Gpt2Engine
from generation.engines.gpt2.graphs import Replayer
from generation.engines.gpt2.model import Gpt2
from generation.engines.gpt2.texts import Prompt
from generation.engines.protocol import Job
from generation.options import Options, Shortcuts, Steering
from generation.request.resolved import resolve
from generation.request.tasks import make_request

CPU, CUDA = torch.device("cpu"), torch.device("cuda")
# A firm push on so small a model magnifies the last bit of rounding until it changes a word.
FLOAT32 = Options(
    drafts=2, rows=6, steering=Steering(step=1.0), shortcuts=Shortcuts(low_precision=False)
)
REQUESTS = [
    make_request(subject="Merlot", sentiment="negative"),
    make_request(subject="Riesling", keywords=("lime", "quince"), opening="Thin, " * 25),
    make_request(subject="Nebbiolo", author="Taster Alpha"),
    make_request(subject="Pinot Noir", keywords=("fig",), opening="A"),
    make_request(subject="Riesling", points=88),
    make_request(subject="Gewürztraminer"),
]


@pytest.fixture(scope="module")
def jobs(tiny_model):
    seeded = [request.model_copy(update={"seed": 1}) for request in REQUESTS]
    return [Job(resolve(request, tiny_model.lexicon), n) for n, request in enumerate(seeded)]


@pytest.fixture(scope="module")
def alone(tiny_model, jobs):
    written = [texts(Gpt2Engine(Gpt2(tiny_model, FLOAT32, CPU)), [job])[0] for job in jobs]
    assert sum(map(len, written)) >= 8
    return written


def texts(engine, jobs):
    """Jobs join a step apart, as soon as there is room."""
    waiting, finished = list(jobs), {}
    while not all(job in finished for job in jobs):
        if waiting and engine.has_room:
            engine.start(waiting.pop(0))
        finished |= engine.step()
    return [sorted(draft.text for draft in finished[job]) for job in jobs]


class Recording(TorchDispatchMode):
    """Does on a CPU what a CUDA graph does: keeps a step's kernels and forgets its Python."""

    def __init__(self, step):
        super().__init__()
        self.calls, self.before = [], []
        with self:
            step()
        for tensor, values in reversed(self.before):  # capturing must not run the step
            tensor.copy_(values)

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        assert function is not torch.ops.aten.lift_fresh.default, "a copy from the host"
        assert torch.Tag.dynamic_output_shape not in function.tags or (
            function is torch.ops.aten.index.Tensor
            and all(index is None or index.dtype == torch.long for index in args[1])
        )
        if function._schema.is_mutable:
            written = (kwargs or {}).get("out", args[0])
            self.before.append((written, written.clone()))
        result = function(*args, **(kwargs or {}))
        assert not isinstance(result, bool | int | float), f"{function} reads from the device"
        self.calls.append((function, (args, kwargs or {}), result))
        return result

    def __call__(self):
        now = {}
        for function, inputs, recorded in self.calls:
            args, kwargs = tree_map_only(torch.Tensor, lambda t: now.get(id(t), t), inputs)
            results = zip(
                tree_leaves(recorded), tree_leaves(function(*args, **kwargs)), strict=True
            )
            now.update((id(old), new) for old, new in results)


def test_rows_that_come_and_go_never_affect_each_other(tiny_model, jobs, alone):
    assert texts(Gpt2Engine(Gpt2(tiny_model, FLOAT32, CPU)), jobs) == alone


def test_a_row_gone_to_nan_spoils_neither_its_neighbours_nor_its_successors(
    tiny_model, jobs, alone
):
    engine, doomed = Gpt2Engine(Gpt2(tiny_model, FLOAT32, CPU)), Job(jobs[1].resolved, 0)
    engine.start(doomed)
    engine.step()
    with torch.inference_mode():
        engine.stepper.cache._cache[:, :, : FLOAT32.drafts, :, 5] = torch.nan
    assert texts(engine, jobs) == alone


def test_a_recorded_step_can_be_replayed(tiny_model, jobs, alone):
    recordings = []

    def capture(step):
        recordings.append(Recording(step))
        return recordings[-1]

    assert texts(Gpt2Engine(Gpt2(tiny_model, FLOAT32, CPU), Replayer(capture)), jobs) == alone
    assert 1 < len(recordings) < 12


def test_a_failed_capture_falls_back_to_eager_steps(tiny_model, jobs, alone, caplog):
    def capture(step):
        raise RuntimeError("operation not permitted when stream is capturing")

    assert texts(Gpt2Engine(Gpt2(tiny_model, FLOAT32, CPU), Replayer(capture)), jobs) == alone
    assert caplog.text.count("runs eagerly") == 1


@pytest.mark.gpu
def test_cuda_graphs_write_what_the_cpu_writes(tiny_model, jobs, alone, caplog):
    assert texts(Gpt2Engine(Gpt2(tiny_model, FLOAT32, CUDA)), jobs) == alone
    assert "runs eagerly" not in caplog.text


@pytest.mark.gpu
@torch.inference_mode()
def test_bfloat16_on_a_gpu_is_near_float32_on_the_cpu(tiny_model, jobs):
    def likeliest(engine):
        prompt = Prompt(engine.gpt2.prompt(jobs[0].resolved, 1).tokens, 95)
        choices = engine.stepper.predict(engine.stepper.read([prompt], 0), len(prompt.tokens) + 1)
        return choices.log_probs.exp().topk(3).values.cpu()

    on_gpu = likeliest(Gpt2Engine(Gpt2(tiny_model, Options(), CUDA)))
    on_cpu = likeliest(Gpt2Engine(Gpt2(tiny_model, FLOAT32, CPU)))
    torch.testing.assert_close(on_gpu, on_cpu, atol=0.03, rtol=0)


def test_rows_with_different_tastes_share_a_batch_and_keep_their_own(tiny_model, jobs, alone):
    tastes = [Taste(weights={"#length": 9.0 + n}) for n in range(8)]  # more than there are slots
    keen = [replace(jobs[0], taste=taste) for taste in tastes]
    written = texts(Gpt2Engine(Gpt2(tiny_model, FLOAT32, CPU)), [*keen[:4], *jobs, *keen[4:]])
    assert written[4:-4] == alone
    longer = [len(text.split()) for drafts in written[:4] + written[-4:] for text in drafts]
    assert longer and min(longer) >= 40 > min(len(text.split()) for text in alone[0])

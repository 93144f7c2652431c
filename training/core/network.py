"""GPT-2 with a LoRA adapter, as trainers use it: hidden states and the loss on review tokens."""

from collections.abc import Callable, Sequence
from pathlib import Path

import torch
import torch.nn.functional as F
from peft import LoraConfig, PeftModel, PeftModelForCausalLM, get_peft_model_state_dict
from peft.tuners.lora import LoraLayer
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import GPT2LMHeadModel

from generation.engines.devices import best_device
from training.core.examples import Example, batched_by_length
from training.core.loop import Objective
from training.core.precision import bfloat16_is_fast, fast_precision

_RANK = 32
_WHOLE_VOCABULARY_EVERY = 8
_TOKENS_AT_ONCE = 256


class Network:
    def __init__(self, base: Path, adapter: Path | None = None) -> None:
        """Starts from `adapter`, or else from a new one that changes nothing yet."""
        self.device = best_device(gigabytes=3)
        gpt2 = GPT2LMHeadModel.from_pretrained(
            base,
            # The same function as GPT-2's own, in one kernel. Dropout only slows a short run.
            activation_function="gelu_pytorch_tanh",
            attn_pdrop=0.0,
            embd_pdrop=0.0,
            resid_pdrop=0.0,
            # On a CPU the fused kernel's backward pass is several times slower at these lengths.
            attn_implementation="eager" if self.device.type == "cpu" else "sdpa",
        )
        self.model = adapted(gpt2, adapter).to(self.device)
        self.trainable = {n: p for n, p in self.model.named_parameters() if p.requires_grad}
        self._body = gpt2.transformer
        self.embeddings: Tensor = gpt2.transformer.wte.weight  # [vocabulary, width]
        for layer in gpt2.modules():
            if isinstance(layer, LoraLayer) and bfloat16_is_fast(self.device):
                # Autocast would convert the frozen weights again at every step.
                layer.get_base_layer().to(torch.bfloat16)
                layer.cast_input_dtype_enabled = False

    def save_adapter(self, folder: Path, base_name: str) -> None:
        """In PEFT's format, at half precision to halve the size."""
        config = self.model.peft_config["default"]
        config.base_model_name_or_path = base_name
        config.save_pretrained(str(folder))
        weights = get_peft_model_state_dict(self.model, save_embedding_layers=False)
        halved = {name: weight.half().contiguous() for name, weight in weights.items()}
        save_file(halved, folder / "adapter_model.safetensors", metadata={"format": "pt"})

    def objective(
        self, batches: Callable[[int], list[list[Example]]], vocabulary: Tensor, rate: float
    ) -> Objective[Example]:
        def loss(batch: Sequence[Example], step: int) -> Tensor:
            # Without these steps nothing would push down the tokens outside the vocabulary.
            whole = step % _WHOLE_VOCABULARY_EVERY == 0
            return self.loss(batch, None if whole else vocabulary).mean()

        return Objective(self.trainable, batches, loss, rate)

    def hidden(self, batch: Sequence[Example]) -> tuple[Tensor, Tensor, Tensor]:
        """Tokens [rows, length], their hidden states [rows, length, width], and a mask of the
        review's tokens [rows, length]."""
        tokens = pad_sequence([torch.tensor(e.tokens) for e in batch], batch_first=True)
        spans = torch.tensor([(e.review_start, len(e.tokens)) for e in batch])
        position = torch.arange(tokens.shape[1])
        in_review = (position >= spans[:, :1]) & (position < spans[:, 1:])
        tokens = tokens.to(self.device)
        # Padding is on the right, where causal attention never looks, so it needs no mask.
        with fast_precision(self.device):
            states = self._body(tokens, use_cache=False).last_hidden_state
        return tokens, states.float(), in_review.to(self.device)

    def loss(self, batch: Sequence[Example], vocabulary: Tensor | None = None) -> Tensor:
        """Nats [review tokens]. A sorted `vocabulary` cuts the output layer down to its own
        tokens, and the others get no loss."""
        return self.token_losses(*self.hidden(batch), vocabulary)[0]

    def log_probs(self, batch: Sequence[Example], vocabulary: Tensor) -> Tensor:
        """[rows]: the log-probability of each whole review."""
        losses, rows = self.token_losses(*self.hidden(batch), vocabulary)
        return -losses.new_zeros(len(batch)).index_add(0, rows, losses)

    def token_losses(
        self, tokens: Tensor, states: Tensor, in_review: Tensor, vocabulary: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """From what `hidden` returns: the losses [review tokens], and the row of each."""
        output = self.embeddings
        if vocabulary is not None:
            vocabulary = vocabulary.to(self.device)
            in_review = in_review & torch.isin(tokens, vocabulary)
            tokens, output = torch.searchsorted(vocabulary, tokens), output[vocabulary]
        with fast_precision(self.device):
            # In slices that fit the processor's cache.
            losses = [
                F.cross_entropy(before @ output.T, wanted, reduction="none")
                for before, wanted in zip(
                    states[:, :-1][in_review[:, 1:]].split(_TOKENS_AT_ONCE),
                    tokens[in_review].split(_TOKENS_AT_ONCE),
                    strict=True,
                )
            ]
        return torch.cat(losses), in_review.nonzero()[:, 0]

    @torch.no_grad()
    def mean_loss(self, examples: Sequence[Example]) -> float:
        losses = [self.loss(batch) for batch in batched_by_length(examples, 16)]
        return float(torch.cat(losses).mean())


def adapted(gpt2: GPT2LMHeadModel, adapter: Path | None) -> PeftModel:
    if adapter:
        return PeftModel.from_pretrained(gpt2, adapter, is_trainable=True)
    config = LoraConfig(
        r=_RANK,
        lora_alpha=_RANK,
        target_modules=["c_attn", "c_proj", "c_fc"],
        fan_in_fan_out=True,
        task_type="CAUSAL_LM",
    )
    return PeftModelForCausalLM(gpt2, config)


def merged(base: Path, adapter: Path) -> GPT2LMHeadModel:
    """A stock float32 model with the adapter folded in."""
    gpt2 = GPT2LMHeadModel.from_pretrained(base)
    model: GPT2LMHeadModel = adapted(gpt2, adapter).merge_and_unload().eval()
    return model

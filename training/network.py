"""GPT-2 with a LoRA adapter, as trainers use it: hidden states and the loss on review tokens."""

from collections.abc import Sequence
from pathlib import Path

import torch
import torch.nn.functional as F
from peft import LoraConfig, PeftModel, PeftModelForCausalLM, get_peft_model_state_dict
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import GPT2LMHeadModel

from generation.gpt2.base import best_device
from training.examples import Example, batched_by_length

_RANK = 32


class Network:
    def __init__(self, base: Path, adapter: Path | None = None) -> None:
        """Starts from `adapter`, or else from a new one that changes nothing yet."""
        self.device = best_device()
        gpt2 = GPT2LMHeadModel.from_pretrained(
            base,
            # The same function as GPT-2's own, in one kernel. Dropout only slows a short run.
            activation_function="gelu_pytorch_tanh",
            attn_pdrop=0.0,
            embd_pdrop=0.0,
            resid_pdrop=0.0,
        )
        self.model = adapted(gpt2, adapter).to(self.device)
        self.trainable = {n: p for n, p in self.model.named_parameters() if p.requires_grad}
        self._body = gpt2.transformer
        self.embeddings: Tensor = gpt2.transformer.wte.weight
        self._bfloat16 = bfloat16_is_fast(self.device)

    def save_adapter(self, folder: Path, base_name: str) -> None:
        """In PEFT's format, at half precision to halve the size."""
        config = self.model.peft_config["default"]
        config.base_model_name_or_path = base_name
        config.save_pretrained(str(folder))
        weights = get_peft_model_state_dict(self.model, save_embedding_layers=False)
        halved = {name: weight.half().contiguous() for name, weight in weights.items()}
        save_file(halved, folder / "adapter_model.safetensors", metadata={"format": "pt"})

    def merged(self) -> GPT2LMHeadModel:
        """A stock model with the adapter folded in. This network is of no use afterwards."""
        model: GPT2LMHeadModel = self.model.merge_and_unload().eval()
        return model

    def hidden(self, batch: Sequence[Example]) -> tuple[Tensor, Tensor, Tensor]:
        """Tokens [rows, length], their hidden states, and a mask of the review's tokens."""
        tokens = pad_sequence([torch.tensor(e.tokens) for e in batch], batch_first=True)
        spans = torch.tensor([(e.review_start, len(e.tokens)) for e in batch])
        position = torch.arange(tokens.shape[1])
        in_review = (position >= spans[:, :1]) & (position < spans[:, 1:])
        tokens = tokens.to(self.device)
        # Padding is on the right, where causal attention never looks, so it needs no mask.
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self._bfloat16):
            states = self._body(tokens, use_cache=False).last_hidden_state
        return tokens, states.float(), in_review.to(self.device)

    def loss(self, batch: Sequence[Example], vocabulary: Tensor | None = None) -> Tensor:
        """Nats for each review token. A sorted `vocabulary` cuts the output layer to its tokens,
        and leaves the others out."""
        return self.token_losses(*self.hidden(batch), vocabulary)[0]

    def log_probs(self, batch: Sequence[Example], vocabulary: Tensor) -> Tensor:
        """Of each whole review."""
        losses, rows = self.token_losses(*self.hidden(batch), vocabulary)
        return -losses.new_zeros(len(batch)).index_add(0, rows, losses)

    def token_losses(
        self, tokens: Tensor, states: Tensor, in_review: Tensor, vocabulary: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """From what `hidden` returns: the losses, and the row that each belongs to."""
        output = self.embeddings
        if vocabulary is not None:
            vocabulary = vocabulary.to(self.device)
            in_review = in_review & torch.isin(tokens, vocabulary)
            tokens, output = torch.searchsorted(vocabulary, tokens), output[vocabulary]
        logits = states[:, :-1][in_review[:, 1:]] @ output.T
        return F.cross_entropy(logits, tokens[in_review], reduction="none"), in_review.nonzero()[
            :, 0
        ]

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


def bfloat16_is_fast(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())

"""Finds the pretrained GPT-2 that an adapter sits on."""

from contextlib import suppress
from pathlib import Path

from huggingface_hub import constants
from tokenizers import Tokenizer

from generation.artifacts.integrity import is_well_formed
from generation.errors import SommelierError

_FILES = ["config.json", "tokenizer.json", "model.safetensors"]


def fetch_base(name: str) -> Path:
    """A local folder as it is; a hub name from the cache, else downloaded with a progress bar."""
    folder = Path(name) if Path(name).is_dir() else _cached(name) or _downloaded(name)
    if missing := [file for file in _FILES if not (folder / file).exists()]:
        raise SommelierError(f"{name} is not a GPT-2 model: it lacks {', '.join(missing)}.")
    if damaged := [folder / file for file in _FILES if not is_well_formed(folder / file)]:
        remedy = "Put it back" if Path(name).is_dir() else "Delete it, to have it downloaded again"
        raise SommelierError(f"{damaged[0].resolve()} is damaged. {remedy}.")
    return folder


def _cached(name: str) -> Path | None:
    """By the cache's documented layout, since the hub's own look-up imports its HTTP client."""
    repository = Path(constants.HF_HUB_CACHE, "--".join(["models", *name.split("/")]))
    with suppress(OSError, ValueError):
        snapshot = repository / "snapshots" / (repository / "refs" / "main").read_text()
        if all((snapshot / file).exists() for file in _FILES):
            return snapshot
    return None


def _downloaded(name: str) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, allow_patterns=_FILES))
    except Exception as error:  # the hub client raises from several unrelated families
        reason = str(error).partition("\n")[0]
        raise SommelierError(f"Cannot download {name}: {reason}") from error


def load_tokenizer(base: Path) -> Tokenizer:
    tokenizer: Tokenizer = Tokenizer.from_file(str(base / "tokenizer.json"))
    # Someone who types the end token's spelling gets text, not the token.
    tokenizer.encode_special_tokens = True
    return tokenizer


def end_token(tokenizer: Tokenizer) -> int:
    token = tokenizer.token_to_id("<|endoftext|>")
    if token is None:
        raise SommelierError("The base model is not a GPT-2: it has no end-of-text token.")
    return token

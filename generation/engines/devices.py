"""Chooses the device that this process writes and trains on, and tells its failures apart."""

import logging
import os
import warnings
from functools import cache
from typing import NamedTuple

import torch

from generation.errors import SommelierError
from generation.options import DEVICE_VARIABLE

log = logging.getLogger(__name__)

CPU = torch.device("cpu")


class Choice(NamedTuple):
    device: torch.device
    passed_over: str | None = None
    """Why a GPU that is there is not used."""


def best_device(gigabytes: float = 1.0) -> torch.device:
    return choose_device(gigabytes).device


def choose_device(gigabytes: float = 1.0) -> Choice:
    """`gigabytes` is what a GPU must have free."""
    if is_named():
        device = torch.device(os.environ[DEVICE_VARIABLE])
        if fault := _trial(device, gigabytes):
            raise SommelierError(f"worker.device is {device}, which cannot be used: {fault}")
        return Choice(device)
    if not (name := _gpu()):
        return Choice(CPU)
    if fault := _trial(torch.device(name), gigabytes):
        return fall_back(f"{name} cannot be used: {fault}")
    return Choice(torch.device(name))


def is_named() -> bool:
    """Whether the operator chose the device, in which case no other may take its place."""
    return (os.environ.get(DEVICE_VARIABLE) or "auto") != "auto"


@cache  # so that each reason is logged once
def fall_back(reason: str) -> Choice:
    log.warning("Using the CPU, since %s", reason)
    return Choice(CPU, reason)


def is_out_of_memory(error: BaseException) -> bool:
    """CUDA's allocator has a type for it. Its libraries, and MPS, have only a message."""
    told = any(words in str(error) for words in ("out of memory", "STATUS_ALLOC_FAILED"))
    return isinstance(error, torch.OutOfMemoryError) or (isinstance(error, RuntimeError) and told)


def is_fatal(error: BaseException) -> bool:
    """After such an error, every later CUDA call in the process fails too."""
    is_cuda = isinstance(error, torch.AcceleratorError) or "CUDA error" in str(error)
    return isinstance(error, RuntimeError) and is_cuda and not is_out_of_memory(error)


def _gpu() -> str | None:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else None


def _trial(device: torch.device, gigabytes: float) -> str | None:
    """What goes wrong, if anything. A card too old for this build of torch counts as available."""
    try:
        with warnings.catch_warnings(action="ignore"):  # torch would say the same at length
            if device.type != "cpu":
                exercise(device, gigabytes)
    except (RuntimeError, AssertionError) as error:  # the second is from a build without CUDA
        return str(error).partition("\n")[0]
    return None


def exercise(device: torch.device, gigabytes: float) -> None:
    if device.index is not None:
        torch.cuda.set_device(device)  # graphs are captured on the current one
    torch.empty(int(gigabytes * 1e9), dtype=torch.uint8, device=device)
    square = torch.ones(8, 8, device=device)
    (square @ square).softmax(0).sum().item()

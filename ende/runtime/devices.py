"""Where models run, and in what precision."""

import os
import shutil
from typing import TYPE_CHECKING

from ende.errors import EndeError

if TYPE_CHECKING:
    import torch


def pick_device(name: str = "auto") -> str:
    # Without NVIDIA's driver there is no CUDA, and torch need not be imported to learn that.
    if name == "cpu" or (name == "auto" and not shutil.which("nvidia-smi")):
        return "cpu"
    if name != "auto" and name.partition(":")[0] != "cuda":
        raise EndeError(f"Unknown device {name!r}. Use auto, cpu, cuda or cuda:N.")
    import torch

    if torch.cuda.is_available():
        return "cuda" if name == "auto" else name
    if name == "auto":
        return "cpu"
    raise EndeError(f"Device {name!r} was asked for, but torch finds no CUDA device. Use --device cpu.")


def fast_dtype(device: str) -> torch.dtype:
    """bf16 where the hardware has it: elsewhere it is slower than fp32. T5 overflows in fp16."""
    import torch

    # On a CPU, two caches each keep a bf16 kernel for 1,024 shapes. Batches rarely repeat one, and that wastes 1 GB.
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "64")
    on_cpu = device == "cpu"
    native = (
        torch.cpu._is_avx512_bf16_supported() if on_cpu else torch.cuda.is_bf16_supported(including_emulation=False)
    )
    return torch.bfloat16 if native else torch.float32

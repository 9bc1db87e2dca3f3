"""The device that a job computes on, and how to run fast on it."""

import atexit
import ctypes
import platform
from dataclasses import dataclass

import torch

from goldcross.base.gpu_check import gpu_problem, require_gpu
from goldcross.base.gpu_slots import take_slots

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    bf16: bool  # Whether to compute in bfloat16, which is fast only with native support.
    cuda: str = "eager"  # How training steps are launched: `eager`, `graphs` or `compiled`.

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16)

    @property
    def name(self) -> str:
        if self.device.type == "cuda":
            return torch.cuda.get_device_name(self.device)
        return self.device.type


def claim_hardware(
    threads: int, *, gpu_mb: int = 0, device: str | None = None, cuda: str = "eager"
) -> Hardware:
    """Set this process up for its share of the cores, and pick the best device.

    A `gpu_mb` above 0 says that the job was given a GPU. The job then waits until a card has that
    much memory free, and fails if it cannot use any card.
    """
    torch.set_num_threads(threads)
    _keep_freed_memory()
    chosen = _claim_gpu(gpu_mb) if gpu_mb else torch.device(device or _best_device())
    return Hardware(chosen, _has_native_bf16(chosen), cuda if chosen.type == "cuda" else "eager")


def _best_device() -> torch.device | str:
    """A card that torch cannot use is passed over. The stage `gpu_check` has warned of it."""
    best = torch.accelerator.current_accelerator(check_available=True)
    return "cpu" if best is None or (best.type == "cuda" and gpu_problem()) else best


def _claim_gpu(megabytes: int) -> torch.device:
    if not torch.cuda.is_available():
        require_gpu()  # It raises, with the cause.
    found = map(torch.cuda.get_device_properties, range(torch.cuda.device_count()))
    number, held = take_slots({str(c.uuid): c.total_memory // 10**6 for c in found}, megabytes)
    atexit.register(held.close)
    torch.cuda.set_device(number)
    require_gpu(number)  # This node or card may differ from the one that `gpu_check` tried.
    return torch.device("cuda", number)


def _has_native_bf16(device: torch.device) -> bool:
    # torch also emulates bf16 on other hardware, but that is up to 100 times slower.
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(
        device.type == "cpu"
        and torch.cpu._is_avx512_bf16_supported()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


def _keep_freed_memory() -> None:
    """By default, glibc returns each freed tensor to the kernel and asks for it again next step."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)

"""Rings that give torch tensors."""

import contextlib
from collections import Counter, deque
from typing import Any

import numpy as np
import torch

from gpuprep import _cuda
from gpuprep._child import Message
from gpuprep._ring import Ring

DEVICE_SHARE = 1 / 16
FEWEST_SLOTS = 3


def resolve_device(name: Any) -> Any:
    device = torch.device(name)
    if device.type not in ("cpu", "cuda"):
        raise ValueError(f'device must be None, "cpu" or "cuda[:N]", not {name!r}')
    if device.type == "cuda" and device.index is None:
        return torch.device("cuda", torch.cuda.current_device())
    return device


def open_ring(hello: Message, device: Any) -> Ring:
    if device.type == "cpu":
        return TorchRing(hello, hello["slots"], device)
    return CudaRing(hello, device)


class TorchRing(Ring):
    def __init__(self, hello: Message, slots: int, device: Any) -> None:
        super().__init__(hello, slots)
        self.device = device

    def _choose_dtype(self, name: str) -> Any:
        return getattr(torch, name)

    def typed(self, rows: Any) -> Any:
        return super().typed(torch.as_tensor(rows))

    def copy(self, images: Any) -> Any:
        return images.clone()

    def labels(self, values: Any) -> Any:
        if isinstance(values, np.ndarray):
            if values.dtype.kind not in "biufc" or values.dtype in (np.longdouble, np.clongdouble):
                return values  # such as text, for which torch has no type
            values = torch.from_numpy(values.astype(values.dtype.newbyteorder("="), copy=False))
        return values.to(self.device, non_blocking=self.device.type == "cuda")

    def column(self, values: Any) -> Any:
        return torch.from_numpy(values)


class CudaRing(TorchRing):
    """Each slot also exists in GPU memory, if the driver can share that with the child."""

    def __init__(self, hello: Message, device: Any) -> None:
        properties = torch.cuda.get_device_properties(device)
        affordable = int(properties.total_memory * DEVICE_SHARE) // hello["slot_bytes"]
        super().__init__(hello, min(hello["slots"], max(affordable, FEWEST_SLOTS)), device)
        # The trainer's context comes first, since a GPU in exclusive mode has room for only one.
        torch.cuda.current_stream(device).query()
        self._uuid = None if torch.version.hip else str(properties.uuid).replace("-", "")
        self._shared = None
        with contextlib.suppress(_cuda.DriverError):
            self._shared = _cuda.SharedMemory(device.index, self.slots * self.slot_bytes)
        self._fenced: deque[tuple[Any, list[int]]] = deque()
        self._last_copy: Any = None
        self._copies_from: Counter[int] = Counter()
        self._pins: list[_cuda.Pin] = []

    def describe(self) -> tuple[Message, list[Any]]:
        message, files = super().describe()
        message["uuid"] = self._uuid
        if self._shared:
            message["device_bytes"] = self._shared.size
            files.append(self._shared.file)
        return message, files

    def take(self, batch: Message) -> Any:
        rows, moved = len(batch["index"]), batch["last_places"]
        span = moved[-1] + 1 if moved else rows
        lease = self.lend(batch["slot"], (self.host, self._shared))
        if not self._shared or len(batch["host_places"]) == rows:
            self._pin(lease.slot)
        if not self._shared:
            return self._copy_out(self.typed(self.host_bytes(lease, rows)))
        vars(lease)["__cuda_array_interface__"] = self.span(self._shared.address, lease, span)
        slot = torch.as_tensor(lease, device=self.device)
        if batch["host_places"]:
            host = torch.from_numpy(self.host_bytes(lease, span))
            for start, end in _runs(batch["host_places"]):
                slot[start:end].copy_(host[start:end], non_blocking=True)
        for place in batch["copies"]:
            slot[place] = slot[place - 1]
        if moved:
            places = [*range(rows - len(moved)), *moved]
            return self.typed(torch.cat([slot[start:end] for start, end in _runs(places)]))
        images = self.typed(slot)
        return self.copy(images) if self.is_crowded() else images

    def _copy_out(self, images: Any) -> Any:
        copy = images.to(self.device, non_blocking=True)
        self._last_copy = torch.cuda.current_stream(self.device).record_event()
        return copy

    def _pin(self, slot: int) -> None:
        """Pinning speeds copies up several times, but is wasted if the GPU is only starting."""
        self._copies_from[slot] += 1
        if self._copies_from[slot] == 2:
            start = slot * self.slot_bytes
            with contextlib.suppress(_cuda.DriverError):
                self._pins.append(
                    _cuda.Pin(self.device.index, self.host[start : start + self.slot_bytes])
                )

    def reclaim(self) -> bool:
        """A slot is free once the GPU has done all that was queued when the user let go of it."""
        if self.returned:
            slots = self.take_returned()
            fence = _cuda.Fence(self.device.index) if self._shared else self._last_copy
            self._fenced.append((fence, slots))
        while self._fenced and self._fenced[0][0].query():
            self.free += self._fenced.popleft()[1]
        return bool(self._fenced)


def _runs(places: list[int]) -> list[tuple[int, int]]:
    """[0, 1, 2, 5] gives [(0, 3), (5, 6)]."""
    known = set(places)
    starts = [place for place in places if place - 1 not in known]
    ends = [place + 1 for place in places if place + 1 not in known]
    return list(zip(starts, ends, strict=True))

"""The slots that the child fills with batches, and who has each of them."""

import math
import mmap
from collections import deque
from typing import Any

import numpy as np

from gpuprep._child import Message, memory_file
from gpuprep._errors import Error


class Lease:
    """An array's hold on a slot. Every view keeps it alive, and its end gives the slot back."""

    def __init__(self, slot: int, returned: deque[int], memory: object) -> None:
        self.slot = slot
        self._returned = returned
        self._memory = memory  # which so outlasts the loader

    def __del__(self) -> None:
        self._returned.append(self.slot)


class Ring:
    """Gives NumPy arrays."""

    def __init__(self, hello: Message, slots: int) -> None:
        self.slots = slots
        self.slot_bytes: int = hello["slot_bytes"]
        self.row_shape = tuple(hello["shape"][1:])
        self.dtype = self._choose_dtype(hello["dtype"])
        self.row_bytes: int = math.prod(self.row_shape) * self.dtype.itemsize
        self.free = list(range(slots))
        self.lent = 0
        self.returned: deque[int] = deque()
        self._file = memory_file("ring")
        self._file.truncate(slots * self.slot_bytes)
        self.host = np.frombuffer(mmap.mmap(self._file.fileno(), 0), np.uint8)

    def _choose_dtype(self, name: str) -> Any:
        if name == "bfloat16":
            raise Error('NumPy has no bfloat16; give the loader device="cpu" or "cuda"')
        return np.dtype(name)

    def describe(self) -> tuple[Message, list[Any]]:
        """What the child needs to know, and the files to send it and then close."""
        return {"kind": "ring", "slots": self.slots}, [self._file]

    def take(self, batch: Message) -> Any:
        """The batch's images, which are a copy once the user keeps half of the slots."""
        rows = len(batch["index"])
        lease = self.lend(batch["slot"], self.host)
        images = self.typed(self.host_bytes(lease, rows))
        return self.copy(images) if self.is_crowded() else images

    def lend(self, slot: int, memory: object) -> Lease:
        self.lent += 1
        return Lease(slot, self.returned, memory)

    def is_crowded(self) -> bool:
        return self.lent > max(2, self.slots // 2)

    def span(self, start: int, lease: Lease, rows: int) -> Message:
        """Rows of bytes, as the array interfaces describe them."""
        address = start + lease.slot * self.slot_bytes
        return {
            "shape": (rows, self.row_bytes),
            "typestr": "|u1",
            "data": (address, False),
            "version": 3,
        }

    def host_bytes(self, lease: Lease, rows: int) -> Any:
        vars(lease)["__array_interface__"] = self.span(self.host.ctypes.data, lease, rows)
        return np.asarray(lease)

    def typed(self, rows: Any) -> Any:
        return rows.view(self.dtype).reshape(-1, *self.row_shape)

    def copy(self, images: Any) -> Any:
        return images.copy()

    def labels(self, values: Any) -> Any:
        return np.asarray(values)

    def column(self, values: Any) -> Any:
        return values

    def take_returned(self) -> list[int]:
        slots = [self.returned.popleft() for _ in range(len(self.returned))]
        self.lent -= len(slots)
        return slots

    def reclaim(self) -> bool:
        """Adds to `free` what nobody uses any more. Returns whether more will follow by itself."""
        self.free += self.take_returned()
        return False

"""One child and its ring: asks for batches at a position, and keeps the slots going round."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any

from gpuprep._child import Child, Message
from gpuprep._errors import Error, printable
from gpuprep._ring import Ring

FENCE_POLL_SECONDS = 0.001
DEVICE_WAIT_SECONDS = 2
# The child may gather launches for this share of the time that the batches in hand will last.
HOLD_SHARE = 1 / 8
LONGEST_HOLD_SECONDS = 0.05


class Feed:
    def __init__(self, child: Child) -> None:
        self.child = child
        self.ring: Ring | None = None
        self.notices: deque[Message] = deque()
        """Warnings, and news of the device, for the loader to pass on."""
        self._answers: dict[str, Message] = {}
        self._arrived: deque[Message] = deque()  # batches, and perhaps an error behind them
        self._position: tuple[int, int] | None = None  # of the first of those
        self._seeks_under_way = 0
        self._slots_out = 0  # with the child, or arrived
        self._freed_at = time.monotonic()
        self._awaits_device = True
        self.hello = self._await("hello")

    def listing(self) -> Message:
        self.child.send({"kind": "listing"})
        return self._await("listing")

    def attach(self, open_ring: Callable[[Message], Ring]) -> Ring:
        if not self.ring:
            self.ring = open_ring(self.hello)
            message, files = self.ring.describe()
            self.child.send(message, [file.fileno() for file in files])
            for file in files:
                file.close()
        return self.ring

    def fetch(self, ring: Ring, epoch: int, batch: int) -> tuple[Message, Any]:
        """The child's description of that batch, and its images."""
        if self._position != (epoch, batch):
            self._seek(epoch, batch)
        while self._receive(0):
            pass
        while True:
            is_fenced = ring.reclaim()
            if ring.free and (not self._arrived or len(ring.free) >= self._slots_out):
                self._give_back_slots(ring)
            if self._arrived:
                break
            self._receive(FENCE_POLL_SECONDS if is_fenced else None)
        message = self._arrived.popleft()
        if message["kind"] == "error":
            raise Error(printable(message["text"]))
        self._slots_out -= 1
        is_last = batch + 1 == self.hello["batches"]
        self._position = (epoch + 1, 0) if is_last else (epoch, batch + 1)
        return message, ring.take(message)

    def await_device(self) -> None:
        """A short epoch can be over before the child knows whether it has a GPU."""
        deadline = time.monotonic() + DEVICE_WAIT_SECONDS
        while self._awaits_device and self._receive(max(deadline - time.monotonic(), 0)):
            pass
        self._awaits_device = False

    def _give_back_slots(self, ring: Ring) -> None:
        """While the trainer is the slower, work comes in bursts, which disturb its GPU less."""
        now = time.monotonic()
        in_hand = (now - self._freed_at) / len(ring.free) * len(self._arrived)
        hold = min(in_hand * HOLD_SHARE, LONGEST_HOLD_SECONDS)
        self.child.send({"kind": "free", "slots": ring.free, "hold_ms": int(hold * 1000)})
        self._slots_out += len(ring.free)
        self._freed_at, ring.free = now, []

    def _seek(self, epoch: int, batch: int) -> None:
        self.child.send({"kind": "seek", "epoch": epoch, "batch": batch})
        self._position = (epoch, batch)
        self._seeks_under_way += 1
        while self._arrived:
            self._discard(self._arrived.popleft())

    def _discard(self, message: Message) -> None:
        if self.ring and message["kind"] == "batch":
            self.ring.free.append(message["slot"])
            self._slots_out -= 1

    def _await(self, kind: str) -> Message:
        while kind not in self._answers:
            self._receive(None)
        return self._answers.pop(kind)

    def _receive(self, timeout: float | None) -> bool:
        message = self.child.receive(timeout)
        if not message:
            return False
        kind = message["kind"]
        if kind in ("warning", "device"):
            self.notices.append(message)
            self._awaits_device &= kind != "device"
        elif kind in ("hello", "listing"):
            self._answers[kind] = message
        elif kind == "sought":
            self._seeks_under_way -= 1
        elif self._seeks_under_way:
            self._discard(message)
        else:
            self._arrived.append(message)
        return True

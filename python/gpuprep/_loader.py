import contextlib
import functools
import operator
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from gpuprep._batch import Batch
from gpuprep._child import Message
from gpuprep._errors import BadImageWarning, DeviceWarning, Error, warn
from gpuprep._feed import Feed
from gpuprep._launch import Launch, Path, Rank, Shard, Spec
from gpuprep._ring import Ring

STATE_VERSION = 1
LAST_EPOCH = 2**52  # the child reads JSON numbers as doubles


@dataclass
class Position:
    """The next batch. An iteration moves the one that it began with."""

    epoch: int
    batch: int = 0
    is_taken: bool = False


class Loader:
    """Batches of `images, labels`, epoch after epoch, from one gpuprep child process.

    `spec` is a path or a dict. `input` is a folder, an archive or an image, or a sequence of those,
    and `labels` may give an array with a row for each image. With `device=None` batches are NumPy
    arrays; with "cpu" or "cuda[:N]" they are torch tensors. `shard` is "auto", (i, n) or None.
    `process_on` is the program's --device, and the other options are its flags of the same names.
    """

    def __init__(
        self,
        spec: Spec,
        input: Path | Iterable[Path],
        batch_size: int = 256,
        *,
        shuffle: bool = False,
        drop_last: bool = False,
        device: Any = None,
        labels: Any = None,
        seed: int = 0,
        view: int = 0,
        shard: Shard = "auto",
        classes: Path | None = None,
        on_error: Literal["report", "skip", "stop"] = "report",
        process_on: str | None = None,
        threads: int | None = None,
        memory: int | str | None = None,
        device_memory: int | str | None = None,
        max_pixels: int | None = None,
        _first_index: int | None = None,
    ) -> None:
        self.batch_size = operator.index(batch_size)
        self._settings = {
            "seed": operator.index(seed),
            "view": operator.index(view),
            "batch_size": self.batch_size,
            "shuffle": bool(shuffle),
            "drop_last": bool(drop_last),
        }
        self._launch = Launch.describe(
            spec,
            input,
            **self._settings,
            classes=classes,
            on_error=on_error,
            device=process_on,
            threads=threads,
            memory=memory,
            device_memory=device_memory,
            max_pixels=max_pixels,
            first_index=_first_index,
        )
        self._device, self._shard = device, shard
        self._labels = labels if labels is None or hasattr(labels, "to") else np.asarray(labels)
        self._warns_of_bad = on_error != "skip"
        self._position = Position(0)
        self._is_in_use = self._is_closed = False
        self._rank = Rank.find(shard)
        self._feed: Feed | None = None
        self._hello: Message = {}
        self._bad: dict[int, Message] = {}
        self._warned: set[str] = set()
        with self._talking() as feed:
            self.classes: list[str] = feed.hello["classes"]
            if self._labels is not None and self._labels.shape[:1] != (feed.hello["images"],):
                raise ValueError(
                    f"labels needs a row for each of the {feed.hello['images']} images, and has the shape {tuple(self._labels.shape)}"
                )
        self._pass_on_notices(feed)

    @functools.cached_property
    def paths(self) -> list[str]:
        """Of every image in the listing, bad ones included, by index."""
        with self._talking() as feed:
            paths: list[str] = feed.listing()["paths"]
        return paths

    @property
    def bad(self) -> list[dict[str, Any]]:
        """The `index`, `path` and `reason` of each bad file that this rank has met so far."""
        return list(self._bad.values())

    @property
    def sampler(self) -> "Loader":
        """For frameworks that call `loader.sampler.set_epoch`."""
        return self

    def __len__(self) -> int:
        """The batches in an epoch, which is the same on every rank."""
        return int(self._first_use()["batches"])

    def set_epoch(self, epoch: int) -> None:
        """Chooses the next iteration's epoch. A position that was loaded in that epoch is kept."""
        if not 0 <= operator.index(epoch) <= LAST_EPOCH:
            raise ValueError(f"an epoch is from 0 to {LAST_EPOCH}, not {epoch}")
        if self._position.is_taken or self._position.epoch != epoch:
            self._position = Position(operator.index(epoch))

    # As a generator it chooses its epoch at the first batch. Lightning calls set_epoch after iter.
    def __iter__(self) -> Iterator[Batch]:
        if self._position.is_taken:
            self._position = Position(self._position.epoch + 1)
        position = self._position
        position.is_taken = True
        batches = len(self)
        if not batches:
            warn(f"there are no batches: drop_last needs {self.batch_size} images for each rank")
        while position.batch < batches:
            yield self._next_batch(position, is_last=position.batch + 1 == batches)
        position.epoch, position.batch, position.is_taken = position.epoch + 1, 0, False

    def state_dict(self) -> dict[str, Any]:
        """Plain JSON data that counts the batches delivered. It is the same on every rank."""
        position = {"epoch": self._position.epoch, "batch": self._position.batch}
        return {"format_version": STATE_VERSION, **position, **self._what_fixes_batches()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """The next iteration goes on behind the last batch that was delivered."""
        if state.get("format_version") != STATE_VERSION:
            raise ValueError("this is not a loader's state, or it is of a newer gpuprep")
        for name, value in self._what_fixes_batches().items():
            if state[name] != value:
                raise ValueError(
                    f"cannot load the state: its {name.replace('_', ' ')} is {state[name]}, and this loader's is {value}"
                )
        epoch, batch = operator.index(state["epoch"]), operator.index(state["batch"])
        if not (0 <= batch <= len(self) and 0 <= epoch <= LAST_EPOCH):
            raise ValueError(f"cannot load the state: there is no batch {batch} of epoch {epoch}")
        self._position = Position(epoch, batch)

    def close(self) -> None:
        """Ends the child. Batches that are still held stay valid."""
        self._is_closed = True
        self._hang_up()

    def __enter__(self) -> "Loader":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        """A copy starts a child of its own, and may be on its way to another rank."""
        return {**vars(self), "_feed": None, "_is_in_use": False}

    def _what_fixes_batches(self) -> dict[str, Any]:
        hello = self._first_use()
        settings = {name: value for name, value in self._settings.items() if name != "view"}
        return {**settings, "world_size": hello["world_size"], "listing": hello["listing"]}

    def _first_use(self) -> Message:
        """Settles the rank, which a launcher may have set since the loader was made."""
        if not self._is_in_use:
            rank = Rank.find(self._shard)
            if rank != self._rank:
                self._hang_up()
                self._rank = rank
                with self._talking():
                    pass
            self._is_in_use = True
        return self._hello

    def _hang_up(self) -> None:
        if self._feed:
            self._feed.child.close()
        self._feed = None

    @contextlib.contextmanager
    def _talking(self) -> Iterator[Feed]:
        """After any exception, such as Ctrl-C in mid-message, the next use gets a new child."""
        try:
            if not self._feed or self._feed.child.owner != os.getpid():
                self._feed = self._connect()
            yield self._feed
        except BaseException:
            self._hang_up()
            raise
        if self._is_closed:
            self._hang_up()

    def _connect(self) -> Feed:
        child = self._launch.start(self._rank)
        try:
            feed = Feed(child)
            if self._hello and self._hello["listing"] != feed.hello["listing"]:
                raise Error("the input has changed since the loader was made")
        except BaseException:
            child.close()
            raise
        self._hello = feed.hello
        return feed

    def _open_ring(self, hello: Message) -> Ring:
        if self._device is None:
            return Ring(hello, hello["slots"])
        from gpuprep import _torch_ring

        self._device = _torch_ring.resolve_device(self._device)
        return _torch_ring.open_ring(hello, self._device)

    def _next_batch(self, position: Position, is_last: bool) -> Batch:
        if self._is_closed:
            raise ValueError("the loader is closed")
        with self._talking() as feed:
            ring = feed.attach(self._open_ring)
            message, images = feed.fetch(ring, position.epoch, position.batch)
            if is_last and self._is_on_gpu():
                feed.await_device()
        self._pass_on_notices(feed)
        self._note_bad(message["bad"])
        index = np.array(message["index"], np.int64)
        repeat = np.zeros(len(index), bool)
        repeat[message["repeats"]] = True
        if self._labels is not None:
            labels = ring.labels(self._labels[index])
        elif self._hello["labelled"]:
            labels = ring.labels(np.array(message["labels"], np.int64))
        else:
            labels = None
        position.batch += 1
        return Batch((images, labels), ring.column(index), ring.column(repeat))

    def _is_on_gpu(self) -> bool:
        return getattr(self._device, "type", None) == "cuda"

    def _pass_on_notices(self, feed: Feed) -> None:
        while feed.notices:
            notice = feed.notices.popleft()
            text = notice["text"]
            if not text or text in self._warned:
                continue
            self._warned.add(text)
            if notice["kind"] == "warning":
                warn(text)
            elif self._is_on_gpu():
                warn(f"images are being prepared on the CPU: {text}", DeviceWarning)

    def _note_bad(self, entries: list[Message]) -> None:
        new = [entry for entry in entries if entry["index"] not in self._bad]
        self._bad.update((entry["index"], entry) for entry in new)
        for entry in new if self._warns_of_bad else ():
            warn(f"bad image {entry['path']}: {entry['reason']}", BadImageWarning)

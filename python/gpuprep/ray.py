"""Images as a Ray Data Dataset. It needs `pip install "ray[data]"`."""

import functools
import json
import math
import os
import pathlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow
import ray
from ray.data.block import BlockAccessor, BlockMetadata

from gpuprep._launch import Path, Spec
from gpuprep._loader import Loader

BLOCK_BYTES = 32 << 20
FEWEST_TASK_IMAGES = 256  # so that starting the program is a small part of a task


def read_images(
    spec: Spec,
    input: Path | Iterable[Path],
    *,
    labels: Any = None,
    seed: int = 0,
    epoch: int = 0,
    view: int = 0,
    classes: Path | None = None,
    on_error: str = "report",
    max_pixels: int | None = None,
    **ray_options: Any,
) -> Any:
    """The rows of `gpuprep run`, in the columns `image`, `index`, `path` and, if any, `label`.

    The input is listed once, here, and every node must reach it by the same path. A task that is
    retried gives the same rows. Other options go to `ray.data.read_datasource`; tasks that are
    given a GPU use it.
    """
    options: dict[str, Any] = {
        "seed": seed,
        "view": view,
        "on_error": on_error,
        "max_pixels": max_pixels,
        "shard": None,
    }
    with (
        Loader(spec, input, labels=labels, classes=classes, **options) as loader,
        loader._talking() as feed,
    ):
        listing, hello = feed.listing(), feed.hello
    if hello["dtype"] == "bfloat16":
        raise ValueError("Ray Data has no bfloat16; use float16 or float32")
    if labels is None and hello["labelled"]:
        labels = listing["labels"]
    if not isinstance(spec, Mapping):  # the file may be on this node only
        spec = json.loads(pathlib.Path(os.fsdecode(spec)).read_text("utf-8-sig"))
    row_bytes = math.prod(hello["shape"][1:]) * np.dtype(hello["dtype"]).itemsize
    read = functools.partial(
        _read_part,
        spec=spec,
        epoch=epoch,
        folder=os.getcwd(),
        example=listing["paths"][hello["example"]],
        options={**options, "batch_size": max(BLOCK_BYTES // row_bytes, 1)},
    )
    source = _Images(
        read, listing["paths"], None if labels is None else np.asarray(labels), row_bytes
    )
    return ray.data.read_datasource(source, **ray_options)


class _Images(ray.data.Datasource):  # type: ignore[misc]
    def __init__(self, read: Any, paths: list[str], labels: Any, row_bytes: int) -> None:
        super().__init__()
        self._read, self._paths, self._labels, self._row_bytes = read, paths, labels, row_bytes

    def get_name(self) -> str:
        return "Gpuprep"

    def estimate_inmemory_data_size(self) -> int:
        return len(self._paths) * self._row_bytes

    def get_read_tasks(self, parallelism: int, *_: Any, **__: Any) -> list[Any]:
        count = len(self._paths)
        length = max(math.ceil(count / parallelism), min(FEWEST_TASK_IMAGES, math.ceil(count / 8)))
        return [self._task(start, min(start + length, count)) for start in range(0, count, length)]

    def _task(self, start: int, end: int) -> Any:
        labels = None if self._labels is None else self._labels[start:end]
        # The count of rows is unknown until the bad files are.
        metadata = BlockMetadata(
            num_rows=None,
            size_bytes=(end - start) * self._row_bytes,
            input_files=None,
            exec_stats=None,
        )
        read, paths = self._read, self._paths[start:end]
        return ray.data.ReadTask(lambda: read(start, paths, labels), metadata)


def _read_part(
    start: int,
    paths: list[str],
    labels: Any,
    *,
    spec: Spec,
    epoch: int,
    folder: str,
    example: str,
    options: dict[str, Any],
) -> Iterator[Any]:
    resources = ray.get_runtime_context().get_assigned_resources()
    # A known good image at the end keeps a part of only bad files from being an error, and sets
    # the size that all parts must share.
    inputs = [os.path.join(folder, path) for path in (*paths, example)]
    with Loader(
        spec,
        inputs,
        process_on="auto" if resources.get("GPU") else "cpu",
        threads=max(math.ceil(resources.get("CPU", 1)), 1),
        _first_index=start,
        **options,
    ) as loader:
        loader.set_epoch(epoch)
        for batch in loader:
            is_wanted = ~batch.repeat & (batch.index < len(paths))
            rows = batch.index[is_wanted]
            if not len(rows):
                continue
            names = [os.fsencode(paths[row]).decode(errors="backslashreplace") for row in rows]
            block = {
                "image": batch.images[is_wanted],
                "index": start + rows,
                "path": pyarrow.array(names),
            }
            yield BlockAccessor.batch_to_block(
                block if labels is None else {**block, "label": labels[rows]}
            )

import json
import os
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from gpuprep._errors import Error

FORMAT_VERSION = 1
LONGEST_HEADER = 100_000_000  # as safetensors has it
DTYPES = {
    "F32": "<f4",
    "F16": "<f2",
    "BF16": "<u2",
    "U8": "u1",
    "I32": "<i4",
    "I64": "<i8",
    "BOOL": "?",
}


def read_stream(file: str | os.PathLike[str] | IO[bytes]) -> Iterator[dict[str, Any]]:
    """Yields a dict for each frame of `gpuprep run -o -`, from a path or a binary file.

    It has the arrays `images`, `index` and, where they apply, `labels` and `repeat`, and `epoch`,
    `batch`, `paths` and `bad`. NumPy has no bfloat16, so that becomes float32 of the same values.
    A stream that was cut raises `Error`.
    """
    if isinstance(file, str | os.PathLike):
        with open(file, "rb") as opened:
            yield from read_stream(opened)
        return
    file = getattr(file, "buffer", file)  # sys.stdin
    while "end" not in (header := _read_header(file))["__metadata__"]:
        yield _read_frame(file, header)


def _read_exactly(file: Any, count: int) -> Any:
    data = np.empty(count, np.uint8)
    unread = data.data
    while unread:
        received = file.readinto(unread)
        if not received:
            raise Error("the stream was cut: it ends without its end frame")
        unread = unread[received:]
    return data


def _read_header(file: Any) -> Any:
    length = int.from_bytes(_read_exactly(file, 8), "little")
    text = _read_exactly(file, length).tobytes() if length <= LONGEST_HEADER else b""
    if not text.startswith(b'{"__metadata__":'):
        raise Error("this is not a gpuprep stream, or it is damaged")
    return json.loads(text)


def _read_frame(file: Any, header: dict[str, Any]) -> dict[str, Any]:
    metadata = header.pop("__metadata__")
    if int(metadata.get("format_version", 0)) not in range(1, FORMAT_VERSION + 1):
        raise Error("this stream is of another program, or of a newer gpuprep")
    frame: dict[str, Any] = {
        key: json.loads(metadata[key]) for key in ("epoch", "batch", "paths", "bad")
    }
    # Each gets memory of its own, so that keeping the labels does not keep the images.
    for name, tensor in sorted(header.items(), key=lambda item: item[1]["data_offsets"]):
        start, end = tensor["data_offsets"]
        values = _read_exactly(file, end - start).view(DTYPES[tensor["dtype"]])
        if tensor["dtype"] == "BF16":
            values = (values.astype(np.uint32) << 16).view(np.float32)
        frame[name] = values.reshape(tensor["shape"])
    return frame

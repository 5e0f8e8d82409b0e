"""PNGs that the fast path once took and libpng refuses. --memory chooses between the two."""

import struct
import zlib
from pathlib import Path

import pytest

from harness import THUMBNAIL, Output
from pictures import png_chunk, save

SIDE = 600
HEADER = png_chunk(b"IHDR", struct.pack(">IIBBBBB", SIDE, SIDE, 8, 0, 0, 0, 0))
DATA = png_chunk(b"IDAT", zlib.compress(bytes(SIDE * (1 + SIDE))))
EMPTY_DATA = png_chunk(b"IDAT", b"")


@pytest.mark.parametrize("memory", ["1M", "1G"])
@pytest.mark.parametrize(
    ("before", "is_good"),
    [
        (EMPTY_DATA, True),
        (EMPTY_DATA + png_chunk(b"gAMA", bytes(4)), False),
    ],
    ids=["empty data", "interrupted data"],
)
def test_the_verdict_does_not_depend_on_memory(before, is_good, memory):
    chunks = HEADER + before + DATA + png_chunk(b"IEND", b"")
    Path("odd.png").write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)
    output = Output(THUMBNAIL, "odd.png", save("a.png"), "--memory", memory, "--on-error", "skip")
    assert ("odd.png" in output.paths) == is_good

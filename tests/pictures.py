"""Test pictures, generated from seeds."""

import struct
import zlib
from pathlib import Path

import numpy as np
from PIL import Image


def picture(width, height, seed=0, mode="RGB"):
    """Smooth areas, hard edges and grain, so that every filter and Huffman code has work to do."""
    rng = np.random.default_rng([seed, width, height])
    coarse = rng.integers(0, 256, (height // 24 + 2, width // 24 + 2, 4), np.uint8)
    smooth = np.asarray(
        Image.frombytes("CMYK", coarse.shape[1::-1], coarse).resize((width, height))
    )
    grain = rng.normal(0, 40, smooth.shape) * (smooth[..., :1] > 140)
    values = np.where(smooth[..., 1:2] < 60, 255 * (smooth > 128), smooth + grain)
    image = Image.fromarray(values.clip(0, 255).astype(np.uint8))
    return image.convert("RGB").quantize(100) if mode == "P" else image.convert(mode)


def save(path, width=40, height=30, seed=0, mode="RGB", **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    picture(width, height, seed, mode).save(path, **options)
    return str(path)


def exif_with(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


def png_chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def write_png(
    path, width, height, depth, colour_type, rows, interlaced=False, after=b"", filters=None
):
    """For the kinds that Pillow reads but does not write."""
    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, interlaced)
    data = zlib.compress(
        b"".join(bytes([0 if filters is None else filters[y]]) + row for y, row in enumerate(rows))
    )
    chunks = png_chunk(b"IHDR", header) + png_chunk(b"IDAT", data) + after + png_chunk(b"IEND", b"")
    Path(path).write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)
    return str(path)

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


def write_file(path, data):
    Path(path).write_bytes(data)
    return str(path)


def patch(path, old, new):
    data = Path(path).read_bytes()
    assert old in data
    return write_file(path, data.replace(old, new, 1))


def pack_rows(values, bits):
    """Bytes for each row of unsigned samples, most significant bit first."""
    digits = values.reshape(len(values), -1, 1) >> np.arange(bits)[::-1] & 1
    return [row.tobytes() for row in np.packbits(digits.reshape(len(values), -1), axis=1)]


def write_bmp(path, width, height, bits, data, compression=0, table=b"", header_bytes=40):
    """`table` is a palette, or masks, which a long header includes."""
    colours = len(table) // 4 if bits <= 8 else 0
    fields = [header_bytes, width, height, 1, bits, compression, len(data), 0, 0, colours, 0]
    header = (struct.pack("<IiiHH6I", *fields) + table).ljust(header_bytes, b"\0")
    start = 14 + len(header)
    return write_file(path, b"BM" + struct.pack("<3I", start + len(data), 0, start) + header + data)


def write_tiff(path, values, photometric, bits=8, block=None, planar=False, tags=None):
    """Big-endian and deflated, in strips of 7 rows or in tiles. `tags` are added or replaced."""
    height, width, samples = values.shape
    rows, columns = block or (7, width)
    blocks = []
    for plane in np.split(values, samples if planar else 1, axis=2):
        padded = np.pad(plane, [(0, rows if block else 0), (0, columns), (0, 0)])
        for y in range(0, height, rows):
            for x in range(0, width, columns):
                part = padded[y : y + rows, x : x + columns]
                blocks.append(zlib.compress(b"".join(pack_rows(part, bits))))
    counts = [len(data) for data in blocks]
    offsets = np.cumsum([8, *counts[:-1]]).tolist()
    tiles = {322: [columns], 323: [rows], 324: offsets, 325: counts}
    fields = {256: [width], 257: [height], 258: [bits] * samples, 259: [8], 262: [photometric]}
    fields |= {277: [samples], 284: [1 + planar]}
    fields |= tiles if block else {273: offsets, 278: [rows], 279: counts}
    fields |= tags or {}
    body, entries = b"".join(blocks), b""
    for tag, numbers in sorted(fields.items()):
        kind, code = (3, "H") if max(numbers) < 2**16 else (4, "I")
        packed = struct.pack(f">{len(numbers)}{code}", *numbers)
        if len(packed) > 4:
            packed, body = struct.pack(">I", 8 + len(body)), body + packed
        entries += struct.pack(">HHI", tag, kind, len(numbers)) + packed.ljust(4, b"\0")
    directory = struct.pack(">H", len(fields)) + entries + bytes(4)
    return write_file(path, b"MM\0*" + struct.pack(">I", 8 + len(body)) + body + directory)

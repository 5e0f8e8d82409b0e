"""What holds in every format, and the kinds of JPEG, WebP and AVIF."""

import itertools
import random
import re
import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from harness import THUMBNAIL, UINT8, Output
from pictures import exif_with, patch, picture, png_chunk, save, write_file, write_png
from pillow_reference import check_decoding, evaluate_as, load

WHOLE = {"ops": [], "output": {**UINT8, "layout": "hwc"}}
TOP_CORNER = {"ops": [{"op": "crop", "top": 0, "left": 0, "height": 4, "width": 4}]}
KINDS = {
    "WebP": [("webp", {}), ("webp", {"lossless": True}), ("webp", {"mode": "RGBA"})],
    "TIFF": [("tif", {"compression": name}) for name in ("raw", "tiff_lzw", "jpeg")],
    "AVIF": [("avif", {"speed": 10})],
    "GIF": [("gif", {"mode": "P"})],
    "BMP": [("bmp", {}), ("bmp", {"mode": "P"})],
    "PNM": [("ppm", {}), ("pbm", {"mode": "1"})],
    "TGA": [("tga", {}), ("tga", {"compression": "tga_rle"})],
}
# AVIF has no one conversion to RGB. Without subsampled chroma, libraries are this close.
AVIF = {"subsampling": "4:4:4", "speed": 10}
AVIF_TOLERANCE = 2


def save_kinds(name):
    return [save(f"{name}{i}.{e}", 90, 70, **kind) for i, (e, kind) in enumerate(KINDS[name])]


def test_the_decoder_is_chosen_by_content(device):
    files = [Path(file) for name in KINDS if name != "AVIF" for file in save_kinds(name)]
    check_decoding([str(file.rename(file.with_suffix(".jpg"))) for file in files], device)


@pytest.mark.parametrize("name", KINDS)
def test_a_cut_is_noticed_wherever_the_region_lies(name):
    files = [
        write_file(f"{share}_{file}", (data := Path(file).read_bytes())[: int(len(data) * share)])
        for file in save_kinds(name)
        for share in (0.2, 0.6, 0.95)
    ]
    bad = Output(TOP_CORNER, save("good.png"), *files, code=3).manifest["bad"]
    assert [entry["path"] for entry in bad] == files
    assert all(entry["reason"].startswith(f"truncated {name}") for entry in bad), bad


def test_damage_is_reported_by_gpuprep_alone_and_alike_at_any_thread_count():
    rng = random.Random(0)
    Path("in").mkdir()
    for file in [file for name in KINDS for file in save_kinds(name)]:
        for number in range(25):
            data = bytearray(Path(file).read_bytes())
            at = rng.randrange(rng.choice([40, 400, len(data)]))
            data[at : at + 2] = rng.randbytes(2)
            write_file(f"in/{number}_{file}", data)
    flags = ["--max-pixels", 10**6, "--threads"]
    one, four = (Output(THUMBNAIL, "in", *flags, count, code=3) for count in (1, 4))
    assert all(line.startswith("gpuprep: ") for line in one.stderr.splitlines())
    assert one.manifest["bad"] == four.manifest["bad"]
    assert np.array_equal(one.images, four.images)
    for entry in one.manifest["bad"]:
        assert re.search("|".join([*KINDS, "HEIC", "not an image", "max-pixels"]), entry["reason"])


def test_junk_is_not_an_image():
    rng = random.Random(0)
    junk = [b"BMW sales for the year, by model", b"P1 is urgent", bytes(99), b"\0\0\2" + bytes(99)]
    junk += [b"\0\0\0\x10ftypisom\0\0\0\0", b"RIFF\0\0\0\0WAVE"]
    junk += [rng.randbytes(200) for _ in range(100)]
    files = [write_file(f"{i}.tga", data) for i, data in enumerate(junk)]
    bad = Output(THUMBNAIL, save("good.png"), *files, code=3).manifest["bad"]
    assert ["not an image" in entry["reason"] for entry in bad] == [True] * len(files)


def test_max_pixels_is_checked_in_every_format():
    files = [file for name in KINDS for file in save_kinds(name)]
    bad = Output(THUMBNAIL, save("a.png"), *files, "--max-pixels", 6000, code=3).manifest["bad"]
    assert ["90x70 pixels is over" in entry["reason"] for entry in bad] == [True] * len(files)


@pytest.mark.measures_memory
@pytest.mark.parametrize(
    ("name", "options"),
    [("a.webp", {"lossless": True, "method": 0, "quality": 0}), ("a.avif", {"speed": 10})],
)
def test_what_libraries_allocate_counts_against_the_limit(name, options):
    picture(30, 20).resize((1600, 1200)).save(name, **options)
    report = Output(THUMBNAIL, *[name] * 12, "--threads", 12, "--memory", "96M").report
    assert report["peak_memory"]["resident"] < 96 * 2**20


@pytest.mark.parametrize(
    "settings", [{}, {"alpha": "drop"}, {"alpha": [3, 130, 250], "mode": "gray"}], ids=str
)
def test_alpha(settings):
    files = [save(f"a.{extension}", mode="RGBA") for extension in ("webp", "tif", "tga")]
    files += [save(f"la.{extension}", mode="LA") for extension in ("tif", "tga")]
    files += [save("b.webp", mode="RGBA", lossless=True), save("a.gif", mode="P", transparency=7)]
    report = check_decoding([*files, save("opaque.webp")], **settings)
    assert report["flattened"] == (0 if settings == {"alpha": "drop"} else len(files))


def test_masks_keep_their_ids(device):
    files = [save(f"p.{extension}", mode="P") for extension in ("gif", "bmp", "tga", "tif")]
    for mode in "L1":
        files += [save(f"{mode}.{e}", mode=mode) for e in ("bmp", "tga", "tif", "pnm")]
    ids = np.asarray(picture(40, 30, mode="L")).astype(np.uint16)
    for extension in ("pgm", "tif"):
        files.append(f"wide.{extension}")
        Image.fromarray(ids).save(files[-1])
    assert check_decoding(files, device, mode="index")["narrowed"] == 0


def test_an_id_above_255_is_refused_wherever_it_lies():
    ids = np.zeros((40, 40), np.uint16)
    ids[-1, -1] = 256
    files = ["a.png", "a.pgm", "a.tif"]
    for file in files:
        Image.fromarray(ids).save(file, compression="tiff_lzw", strip_size=400)
    spec = {**TOP_CORNER, "input": {"mode": "index"}}
    bad = Output(spec, save("good.png", mode="P"), *files, code=3).manifest["bad"]
    assert ["up to 255" in entry["reason"] for entry in bad] == [True] * len(files)


def test_a_transparent_grey_level_counts_at_any_depth():
    for depth, row, clear in [(4, b"\xf0", 15), (16, b"\xff\xff\0\0", 65535)]:
        data = Path(write_png("a.png", 2, 1, depth, 0, [row])).read_bytes()
        write_file("a.png", data[:33] + png_chunk(b"tRNS", struct.pack(">H", clear)) + data[33:])
        output = Output({**WHOLE, "input": {"alpha": [1, 2, 3]}}, "a.png")
        assert output.images.tolist() == [[[[1, 2, 3], [0, 0, 0]]]]


def test_jpeg_kinds():
    def resampled(path, subsampling, old, new):
        return patch(save(path, 64, 64, subsampling=subsampling), b"\3\1" + old, b"\3\1" + new)

    data = Path(save("no_tables.jpg")).read_bytes()
    adobe = b"Adobe\0d\0\0\0\0"
    files = [
        write_file(
            "no_tables.jpg", data[: data.index(b"\xff\xc4")] + data[data.index(b"\xff\xda") :]
        ),
        patch(save("ycck.jpg", mode="CMYK"), adobe + b"\0", adobe + b"\2"),
        save("cmyk.jpg", mode="CMYK", progressive=True),
        resampled("440.jpg", 1, b"\x21", b"\x12"),
        resampled("411.jpg", 2, b"\x22", b"\x41"),
        save("two.mpo", save_all=True, append_images=[picture(40, 30, seed=1)]),
    ]
    check_decoding(files)


def write_lossless_jpeg(path, predictor, scans, shift=0, restart_rows=0):
    """Small random differences. Sizes 0 to 2 have the codes 0, 10 and 1100000000."""
    rng = random.Random(predictor)
    width, height, ids = 7, 6, [number for scan in scans for number in scan]

    def segment(marker, body):
        return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + bytes(body)

    def interval(count):
        codes = ["0", "100", "101", "110000000001", "110000000010"]
        bits = "".join(rng.choices(codes, [4, 2, 2, 1, 1], k=count))
        bits += "1" * (-len(bits) % 8)
        return int(bits, 2).to_bytes(len(bits) // 8, "big").replace(b"\xff", b"\xff\0")

    data = b"\xff\xd8" + segment(0xC4, [0, 1, 1, *[0] * 7, 1, *[0] * 6, 0, 1, 2])
    components = [byte for number in ids for byte in (number, 0x11, 0)]
    data += segment(0xC3, [8, 0, height, 0, width, len(ids), *components])
    data += segment(0xDD, [0, restart_rows * width])
    rows = restart_rows or height
    for scan in scans:
        tables = [byte for number in scan for byte in (number, 0)]
        data += segment(0xDA, [len(scan), *tables, predictor, 0, shift])
        for number in range(height // rows):
            data += bytes([0xFF, 0xCF + number] if number else []) + interval(
                rows * width * len(scan)
            )
    return write_file(path, data + b"\xff\xd9")


def test_lossless_jpeg():
    files = [write_lossless_jpeg(f"{n}.jpg", n, [[1]]) for n in range(1, 8)]
    files.append(write_lossless_jpeg("rgb.jpg", 4, [b"RGB"], restart_rows=2))
    files.append(write_lossless_jpeg("planes.jpg", 7, [b"R", b"G", b"B"], shift=1))
    check_decoding(files)
    cut = write_file("cut.jpg", Path("planes.jpg").read_bytes()[:-5])
    assert "lossless JPEG: it is truncated" in Output(WHOLE, files[0], cut, code=3).stderr


def riff_chunk(name, body):
    return name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)


@pytest.mark.parametrize("alpha", [[9, 99, 199], "drop"])
def test_the_first_frame_of_a_webp_lies_on_its_canvas(alpha):
    def numbers(*values):
        return b"".join(value.to_bytes(3, "little") for value in values)

    files = [save("two.webp", save_all=True, append_images=[picture(40, 30, seed=1)])]
    frame = numbers(5, 4, 39, 29, 100) + b"\0" + Path(save("still.webp")).read_bytes()[12:]
    for flags in (0x02, 0x12):  # animated; with alpha
        chunks = riff_chunk(b"VP8X", bytes([flags, 0, 0, 0]) + numbers(69, 59))
        chunks += riff_chunk(b"ANIM", b"\x80" * 6) + riff_chunk(b"ANMF", frame)
        files.append(write_file(f"{flags}.webp", riff_chunk(b"RIFF", b"WEBP" + chunks)))
    Image.open("2.webp").convert("RGB").save("opaque.png")  # Pillow 13.1 would give it alpha
    twins = {file: file for file in files} | {"2.webp": "opaque.png"}
    check_decoding(files, evaluate=evaluate_as(twins), alpha=alpha)


def test_any_region_of_a_webp_equals_that_part_of_the_whole():
    ramp = picture(131, 97)
    ramp.putalpha(Image.fromarray(np.uint8(np.arange(131) + np.arange(97)[:, None] ** 2)))
    ramp.save("ramp.webp")  # its alpha is stored as differences along the rows
    files = [save(f"{quality}.webp", 131, 97, quality=quality) for quality in (5, 50, 95)]
    check_decoding([*files, "ramp.webp"] * 6)


@pytest.mark.parametrize("rule", ["exif", "ignore"])
def test_webp_orientation(rule):
    files = [save(f"{n}.webp", exif=exif_with(n)) for n in range(10)]
    files.append(save("xmp.webp", xmp=b'<rdf:Description tiff:Orientation="6"/>'))
    assert check_decoding(files, orientation=rule)["turned"] == (8 if rule == "exif" else 0)


def test_bad_metadata_never_fails_a_good_webp():
    junk = save("junk.webp", exif=b"MM\0*\xff\xff\xff\xf0")
    overlong = patch(save("overlong.webp", exif=b"12345678"), b"EXIF\x08", b"EXIF\x80")
    check_decoding(
        [junk, overlong], evaluate=evaluate_as(dict.fromkeys([junk, overlong], save("a.webp")))
    )


@pytest.mark.parametrize("rule", ["exif", "ignore"])
def test_avif_is_turned_once_with_its_alpha(rule):
    files = []
    for number, mode in itertools.product(range(1, 9), ["RGB", "RGBA"]):
        exif = exif_with(number)
        exif[0x010F] = "a maker, so that EXIF is stored too"
        files.append(save(f"{number}{mode}.avif", mode=mode, exif=exif, **AVIF))
    report = check_decoding(files, tolerance=AVIF_TOLERANCE, orientation=rule)
    assert (report["turned"], report["flattened"]) == (14 if rule == "exif" else 0, 8)


def test_avif_kinds():
    files = [
        save("grey.avif", mode="L", speed=10),
        save("two.avif", save_all=True, append_images=[picture(40, 30, seed=1)], **AVIF),
    ]
    check_decoding(files, tolerance=AVIF_TOLERANCE)
    premultiplied = save("pm.avif", mode="RGBA", alpha_premultiplied=True, **AVIF)
    check_decoding([premultiplied], tolerance=2 * AVIF_TOLERANCE)  # dividing by alpha adds to it
    subsampled = save("420.avif", 201, 151, speed=10)
    assert (
        np.abs(Output(WHOLE, subsampled).images[0] - np.asarray(load(subsampled), int)).mean() < 6
    )

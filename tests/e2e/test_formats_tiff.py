"""TIFF's layouts, depths and colours."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from harness import THUMBNAIL, Output
from pictures import exif_with, picture, save, write_file, write_tiff
from pillow_reference import check_decoding, evaluate_as

MIN_IS_WHITE, GREY, RGB, PALETTE, CMYK, LAB = 0, 1, 2, 3, 5, 8
ORIENTATION, COLOUR_MAP, TILE_WIDTH, TILE_LENGTH, EXTRAS, NUMBERS = 274, 320, 322, 323, 338, 339
LAYOUTS = [{}, {"block": (16, 32)}, {"planar": True}, {"block": (32, 16), "planar": True}]


def noise(samples, bits=8):
    return np.random.default_rng([samples, bits]).integers(0, 2**bits, (45, 53, samples))


def test_what_pillow_writes():
    files = [
        save(f"{mode}_{name}.tif", 77, 61, mode=mode, compression=name, strip_size=1000)
        for mode in ("1", "L", "P", "RGB", "CMYK")
        for name in ("raw", "tiff_lzw", "packbits")
    ]
    files += [save(f"{name}.tif", mode="1", compression=name) for name in ("group3", "group4")]
    for mode in ("L", "RGB", "YCbCr", "CMYK"):
        files.append(save(f"{mode}.tif", 77, 61, mode=mode, compression="jpeg", strip_size=4000))
    files.append(save("ycbcr.tif", 77, 61, mode="YCbCr", compression="tiff_lzw", strip_size=1000))
    files.append(save("big.tif", big_tiff=True))
    files.append(save("pages.tif", save_all=True, append_images=[picture(9, 9)]))
    check_decoding(files)


@pytest.mark.parametrize("bits", [8, 16])
def test_strips_tiles_and_planes(bits):
    kinds = [(GREY, 1, {}), (RGB, 3, {}), (CMYK, 4, {})]
    kinds += [(RGB, 4, {EXTRAS: [meaning]}) for meaning in (0, 1, 2)]
    files = [
        write_tiff(f"{i}_{j}.tif", noise(samples, bits), colours, bits, tags=tags, **layout)
        for i, (colours, samples, tags) in enumerate(kinds)
        for j, layout in enumerate(LAYOUTS)
    ]
    report = check_decoding(files, alpha=[3, 130, 250])
    assert (report["flattened"], report["narrowed"]) == (8, len(files) if bits == 16 else 0)


@pytest.mark.parametrize("mode", ["rgb", "index"])
def test_few_bits(mode):
    files = []
    for bits in (1, 2, 4, 8):
        palette = {COLOUR_MAP: noise(1, 16).ravel()[: 3 << bits].tolist()}
        for colours, tags in [(MIN_IS_WHITE, {}), (GREY, {}), (PALETTE, palette)]:
            for i, layout in enumerate(LAYOUTS[:2]):
                path = f"{bits}_{colours}_{i}.tif"
                files.append(write_tiff(path, noise(1, bits), colours, bits, tags=tags, **layout))
    check_decoding(files, mode=mode)


def test_extra_samples():
    files = [
        write_tiff("undeclared.tif", noise(4), RGB),
        write_tiff("alpha_and_more.tif", noise(6), RGB, tags={EXTRAS: [2, 0, 0]}),
        write_tiff("cmyk_and_more.tif", noise(5), CMYK, tags={EXTRAS: [0]}),
    ]
    assert check_decoding(files)["flattened"] == 2


def test_kinds_that_pillow_misreads_or_refuses():
    twelve, sixteen = noise(1, 12), noise(1, 16)
    twins = {
        write_tiff("12.tif", twelve, GREY, 12): write_tiff("a.tif", twelve, GREY, 16),
        write_tiff("white.tif", sixteen, MIN_IS_WHITE, 16): write_tiff(
            "b.tif", 65535 - sixteen, GREY, 16
        ),
        write_tiff("turned_9.tif", noise(3), RGB, tags={ORIENTATION: [9]}): write_tiff(
            "c.tif", noise(3), RGB
        ),
        save("raw.tif", mode="YCbCr"): save("d.tif", mode="YCbCr", compression="tiff_lzw"),
    }
    check_decoding(list(twins), evaluate=evaluate_as(twins))


@pytest.mark.parametrize("rule", ["exif", "ignore"])
def test_orientation_always_applies_as_in_pillow(rule):
    files = [
        save(f"{n}{mode}.tif", mode=mode, exif=exif_with(n), compression="tiff_lzw", strip_size=500)
        for n in range(1, 9)
        for mode in ("RGB", "YCbCr")
    ]
    assert check_decoding(files, orientation=rule)["turned"] == 14


def test_refusals_are_named():
    huge_tiles = {TILE_WIDTH: [2**16], TILE_LENGTH: [2**16]}
    reasons = {
        save("float.tif", mode="F"): "floating-point TIFF",
        write_tiff("signed.tif", noise(1), GREY, 16, tags={NUMBERS: [2]}): "signed samples",
        write_tiff("32.tif", noise(1), GREY, 32): "32-bit TIFF",
        write_tiff("lab.tif", noise(3), LAB): "Lab TIFF",
        write_tiff("tiles.tif", noise(3), RGB, block=(64, 64), tags=huge_tiles): "need 12288 MiB",
    }
    bad = Output(THUMBNAIL, save("good.tif"), *reasons, code=3).manifest["bad"]
    for entry, reason in zip(bad, reasons.values(), strict=True):
        assert reason in entry["reason"]


@pytest.mark.parametrize(("mode", "compression"), [("1", "group4"), ("RGB", "jpeg")])
def test_pixels_that_libtiff_makes_up_are_refused(mode, compression):
    with Image.open(save("good.tif", 200, 200, mode=mode, compression=compression)) as image:
        middle = image.tag_v2[273][0] + image.tag_v2[279][0] // 2
    data = bytearray(Path("good.tif").read_bytes())
    data[middle : middle + 8] = b"\xff\xd9" + bytes(6)
    output = Output(THUMBNAIL, "good.tif", write_file("bad.tif", data), code=3)
    assert "cannot decode TIFF" in output.manifest["bad"][0]["reason"]


def test_a_cut_palette_does_not_leave_a_grey_picture():
    data = Path(save("good.tif", mode="P", compression="tiff_lzw")).read_bytes()
    output = Output(THUMBNAIL, "good.tif", write_file("cut.tif", data[:-100]), code=3)
    assert "truncated TIFF" in output.manifest["bad"][0]["reason"]

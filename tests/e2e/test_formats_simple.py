"""The kinds of BMP, GIF, PNM and TGA."""

import struct

import numpy as np
import pytest
from PIL import Image

from harness import THUMBNAIL, UINT8, Output
from pictures import pack_rows, patch, picture, save, write_bmp, write_file
from pillow_reference import check_decoding, evaluate_as

RLE8, RLE4, BIT_FIELDS = 1, 2, 3


def random_bytes(count):
    return np.random.default_rng(count).bytes(count)


def reasons_for(*files):
    bad = Output(THUMBNAIL, save("good.png"), *files, code=3).manifest["bad"]
    return [entry["reason"] for entry in bad]


def test_bmp_kinds():
    files = [save(f"{mode}.bmp", 37, 21, mode=mode) for mode in ("1", "L", "P", "RGB")]
    files.append(write_bmp("spare_byte.bmp", 9, 9, 32, random_bytes(36 * 9)))
    files.append(write_bmp("4.bmp", 15, 9, 4, random_bytes(8 * 9), table=random_bytes(40)))
    files.append(write_bmp("555.bmp", 99, 9, 16, random_bytes(200 * 9)))
    files.append(write_bmp("top_down.bmp", 5, -9, 24, random_bytes(16 * 9)))
    for bits, *masks in [
        (16, 0xF800, 0x7E0, 0x1F, 0),
        (32, 0xFF0000, 0xFF00, 0xFF, 0xFF000000),
        (32, 0xFF000000, 0xFF0000, 0xFF00, 0xFF),
    ]:
        data, table = random_bytes(100 * 9 * bits // 8), struct.pack("<4I", *masks)
        files.append(write_bmp(f"{masks[0]}.bmp", 100, 9, bits, data, BIT_FIELDS, table, 108))
    header = struct.pack("<3IIHHHH", 0, 0, 26 + 768, 12, 8, 9, 1, 8)
    files.append(write_file("os2.bmp", b"BM" + header + random_bytes(768 + 72)))
    assert check_decoding(files)["flattened"] == 2


@pytest.mark.parametrize(
    ("bits", "compression", "runs"),
    [
        (8, RLE8, "0201 0003 02030400 0000  0002 0201 0905 0000"),
        (4, RLE4, "0211 0003 2340 0000  0002 0201 0955 0000"),
    ],
)
def test_bmp_runs(bits, compression, runs):
    def write(path, data):
        return write_bmp(path, 5, 3, bits, data, compression, random_bytes(64))

    data = bytes.fromhex(runs)  # a run, three values, a jump, and a run that is too long
    spec = {"input": {"mode": "index"}, "ops": [], "output": UINT8}
    ids = Output(spec, write("a.bmp", data)).images[0, 0]
    assert ids.tolist() == [[0, 0, 5, 5, 5], [0, 0, 0, 0, 0], [1, 1, 2, 3, 4]]
    files = [write(f"{length}.bmp", data[:length]) for length in range(len(data) - 2)]
    assert ["truncated BMP" in reason for reason in reasons_for(*files)] == [True] * len(files)


@pytest.mark.parametrize("settings", [{"alpha": [3, 130, 250]}, {"mode": "index"}], ids=str)
def test_gif_kinds(settings):
    files = [save(f"{h}.gif", 33, h, mode="P", interlace=True) for h in range(16, 25)]
    files.append(save("full_table.gif", 300, 200, mode="L", interlace=False))
    files.append(save("two.gif", mode="P", save_all=True, append_images=[picture(40, 30, 1)]))
    files.append(save("local.gif", mode="P", include_color_table=True, comment=b"," * 300))
    Image.new("P", (900, 700), 1).save("long_strings.gif", palette=bytes(range(6)))
    frame = b"," + struct.pack("<4H", 0, 0, 40, 30)
    for name, options in {"moved.gif": {}, "clear.gif": {"transparency": 5}}.items():
        moved = b"," + struct.pack("<4H", 9, 7, 40, 30)
        files.append(patch(save(name, mode="P", **options), frame, moved))
    check_decoding([*files, "long_strings.gif"], **settings)


def test_a_gif_whose_codes_end_early_is_bad():
    short, tall = (b"," + struct.pack("<4H", 0, 0, 40, height) for height in (30, 31))
    assert "damaged GIF" in reasons_for(patch(save("a.gif", mode="P"), short, tall))[0]


def write_pnm(kind, largest):
    shape = (11, 13, 3 if kind in (3, 6) else 1)
    values = np.random.default_rng(largest).integers(0, largest + 1, shape)
    header = f"P{kind}\n# a comment\n13 11\n" + ("" if kind in (1, 4) else f"{largest}\n")
    text = ("" if kind == 1 else " ").join(map(str, values.ravel()))
    bits = 1 if kind == 4 else 8 if largest < 256 else 16
    body = text.encode() if kind <= 3 else b"".join(pack_rows(values, bits))
    return write_file(f"{kind}_{largest}.pnm", header.encode() + body)


def test_pnm_kinds():
    files = [write_pnm(kind, n) for kind in (2, 3, 5, 6) for n in (1, 10, 255, 1000, 65535)]
    assert check_decoding([*files, write_pnm(1, 1), write_pnm(4, 1)])["narrowed"] == 8


def test_pnm_refusals_are_named():
    reasons = {
        b"P2 2 2 255 1 2 3     ": "truncated PNM",
        b"P2 2 1 15 1 16 ": "damaged PNM",
        b"P5 0 1 255 ..": "PNM of 0x1 pixels",
        b"Pf 1 1 -1.0 ....": "floating-point",
        b"P7\nWIDTH 1\n": "PAM is not supported",
    }
    files = [write_file(f"{i}.pnm", data) for i, data in enumerate(reasons)]
    for given, expected in zip(reasons_for(*files), reasons.values(), strict=True):
        assert expected in given


def write_tga(path, kind, bits, body, flags=0, colour_map=(0, 0, 0)):
    header = struct.pack(
        "<3BHHB4H2B", 0, any(colour_map), kind, *colour_map, 0, 0, 6, 5, bits, flags
    )
    return write_file(path, header + body)


def test_tga_kinds():
    files = [
        save(f"{mode}{rle}.tga", mode=mode, rle=rle, orientation=up, id_section=b"a name")
        for mode in ("L", "LA", "P", "RGB", "RGBA")
        for rle, up in [(False, 1), (True, -1)]
    ]
    no_alpha = bytes(495) + struct.pack("<II", 18 + 120, 0) + b"TRUEVISION-XFILE.\0"
    files += [
        write_tga("mirrored.tga", 2, 24, random_bytes(90), flags=0x10),
        write_tga("across_rows.tga", 11, 8, b"\x1d" + random_bytes(30)),
        write_tga("no_alpha.tga", 2, 32, random_bytes(120) + no_alpha),
        write_tga("late_map.tga", 1, 8, random_bytes(90) + bytes(range(5, 35)), 0, (5, 30, 24)),
    ]
    check_decoding(files, orientation="ignore")


def test_the_spare_bit_of_a_16_bit_tga_is_ignored():
    words = np.frombuffer(random_bytes(60), "<u2")
    twins = {
        write_tga("a.tga", 2, 16, words.tobytes()): write_tga(
            "b.tga", 2, 16, (words & 0x7FFF).tobytes()
        )
    }
    check_decoding(list(twins), evaluate=evaluate_as(twins))

"""HEIC, against pillow-heif, which also makes the files."""

from pathlib import Path

import numpy as np
import pillow_heif
import pytest

from harness import THUMBNAIL, Output
from pictures import exif_with, picture, save, write_file
from pillow_reference import check_decoding

pillow_heif.register_heif_opener()

# Versions of libheif round differently, and interpolate subsampled chroma differently.
FULL_CHROMA = {"chroma": 444, "quality": 80}
TOLERANCE = 2


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_pictures_are_cropped_and_turned_once(device, mode):
    files = [
        save(f"{n}.heic", 75, 51, mode=mode, exif=exif_with(n).tobytes(), **FULL_CHROMA)
        for n in range(1, 9)
    ]
    report = check_decoding(files, device, TOLERANCE, orientation="ignore")
    assert (report["turned"], report["flattened"]) == (7, 8 if mode == "RGBA" else 0)


def test_grids_grey_and_10_bits():
    deep = np.asarray(picture(80, 64)).astype("<u2") * 257
    pillow_heif.from_bytes("RGB;16", (80, 64), deep.tobytes()).save("deep.heic", **FULL_CHROMA)
    files = [save("grid.heic", 200, 150, tile_size=64, **FULL_CHROMA), save("grey.heic", mode="L")]
    assert check_decoding([*files, "deep.heic"], tolerance=TOLERANCE)["narrowed"] == 1


def test_a_cut_file_is_bad():
    data = Path(save("good.heic", 200, 150)).read_bytes()
    files = [write_file(f"{length}.heic", data[:length]) for length in (99, 999, len(data) - 1)]
    bad = Output(THUMBNAIL, "good.heic", *files, code=3).manifest["bad"]
    assert ["truncated HEIC" in entry["reason"] for entry in bad] == [True] * len(files)

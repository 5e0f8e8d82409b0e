import ctypes
import os
from pathlib import Path

import pytest

from harness import OPENCL, PROGRAM, ROOT
from pictures import exif_with, save


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GPUPREP", str(PROGRAM))
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"), prepend=":")
    for variable in ("GPUPREP_DEVICE", "GPUPREP_CPU", "LOCAL_WORLD_SIZE", "RANK", "SLURM_PROCID"):
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture(params=["cpu", OPENCL])
def device(request):
    return request.param


@pytest.fixture
def dataset():
    """23 files in three classes, of which number 9 is bad."""
    for number in range(23):
        save(f"in/{'abc'[number // 8]}/{number:02}.jpg", seed=number)
    Path("in/b/09.jpg").write_text("no")
    return "in"


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    kinds = [
        (500, 375, {"subsampling": 0, "quality": 96, "optimize": True}),
        (333, 500, {"subsampling": 2, "quality": 90}),
        (641, 427, {"subsampling": 1, "quality": 85}),
        (300, 701, {"mode": "L", "quality": 90}),
        (1300, 900, {"subsampling": 0, "quality": 98}),  # more than one work-group
        (1203, 801, {"subsampling": 2, "quality": 95, "restart_marker_rows": 20}),
        (410, 290, {"subsampling": 2, "restart_marker_blocks": 1}),
        (410, 290, {"subsampling": 0, "quality": 95, "restart_marker_blocks": 77}),
        (120, 90, {"quality": 3}),
    ]
    return [save(folder / f"{i}.jpg", w, h, **options) for i, (w, h, options) in enumerate(kinds)]


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward")
    sizes = [(1, 1), (1, 900), (900, 1), (2, 3), (4, 4), (5, 9), (17, 33), (64, 48), (31, 3300)]
    sizes += [(3300, 31), (97, 101)]
    return [
        save(folder / f"{i}.{extension}", w, h, exif=exif_with(1 + i % 8))
        for i, (w, h) in enumerate(sizes)
        for extension in ("jpg", "png")
    ]


@pytest.fixture
def faulty():
    """The variables that put tests/faulty_opencl.c before the real loader."""
    ctypes.CDLL("libOpenCL.so.1")
    mapped = Path("/proc/self/maps").read_text().split()
    return {
        "LD_LIBRARY_PATH": f"{PROGRAM.parent / 'faulty'}:{os.environ.get('LD_LIBRARY_PATH', '')}",
        "FAULTY_REAL_LOADER": next(word for word in mapped if "libOpenCL" in word),
        "FAULTY_PRETEND_GPU": "" if OPENCL == "gpu" else "1",
    }

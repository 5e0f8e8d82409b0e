"""The datasets and jobs that are timed. All datasets are made from one folder of photos."""

import importlib.util
import json
import multiprocessing
import os
import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image

from harness import repeated, sample_spec

TILE = (667, 500)
LARGE_SIZES = [(4000, 3000), (4928, 3264), (6000, 4000), (3000, 4000)]


def open_photo(path: str) -> Image.Image:
    photo = Image.open(path).convert("RGB")
    photo.info.clear()
    return photo


def save_large(photos: list[str], number: int, path: Path) -> None:
    """A mosaic, since enlarging one photo gives a smooth picture, which flatters every decoder."""
    image, rng = Image.new("RGB", LARGE_SIZES[number % 4]), random.Random(number)
    for top in range(0, image.height, TILE[1]):
        for left in range(0, image.width, TILE[0]):
            image.paste(open_photo(rng.choice(photos)).resize(TILE), (left, top))
    sampling = "4:2:2" if number % 3 == 0 else "4:2:0"
    image.save(path, quality=95, subsampling=sampling, restart_marker_rows=number // 4 % 2)


@dataclass
class Reencoding:
    side: int | None = None
    options: dict[str, Any] | None = None

    def __call__(self, photos: list[str], number: int, path: Path) -> None:
        photo = open_photo(photos[number % len(photos)])
        photo = photo.resize((self.side, self.side)) if self.side else photo
        photo.save(path, **(self.options or {}))


@dataclass
class Workload:
    job: str
    extension: str = ".jpg"
    save: Callable[[list[str], int, Path], None] | None = None
    count: int = 160


WORKLOADS = {
    "eval": Workload("eval"),
    "train": Workload("train"),
    "heavy": Workload("heavy"),
    "large": Workload("eval", ".jpg", save_large, 16),
    "32x32": Workload("small 32", ".png", Reencoding(32)),
    "64x64": Workload("small 64", ".jpg", Reencoding(64, {"quality": 90})),
    "progressive": Workload("eval", ".jpg", Reencoding(None, {"quality": 90, "progressive": True})),
    "png": Workload("eval", ".png", Reencoding()),
    "webp": Workload("eval", ".webp", Reencoding(None, {"quality": 80})),
    "tiff": Workload("eval", ".tif", Reencoding(None, {"compression": "tiff_lzw"})),
    "avif": Workload("eval", ".avif", Reencoding(None, {"speed": 9}), 32),
    "heic": Workload("eval", ".heic", Reencoding(None, {"enc_params": {"preset": "fast"}}), 32),
}
if importlib.util.find_spec("pillow_heif"):
    importlib.import_module("pillow_heif").register_heif_opener(decode_threads=1)
WORKLOADS = {
    name: workload
    for name, workload in WORKLOADS.items()
    if workload.extension in Image.registered_extensions()
}
SAMPLE_SPECS = {
    "eval": "imagenet_eval",
    "train": "imagenet_train",
    "heavy": "imagenet_rand_augment",
}


def spec_of(job: str, **output: str) -> dict[str, Any]:
    """A small job is CIFAR's recipe, at the pictures' own size."""
    spec: dict[str, Any] = json.loads(
        sample_spec(SAMPLE_SPECS.get(job, "imagenet_train")).read_text()
    )
    if job.startswith("small"):
        spec["ops"][0] = {"op": "random_crop", "size": int(job.split()[1]), "padding": 4}
    return {**spec, "output": output}


def write_spec(job: str, scratch: Path, **output: str) -> Path:
    (scratch / "spec.json").write_text(json.dumps(spec_of(job, **output)))
    return scratch / "spec.json"


def make_files(name: str, photos: list[str], scratch: Path) -> list[str]:
    workload = WORKLOADS[name]
    if not workload.save:
        return photos
    paths = [scratch / f"{name}-{n:03}{workload.extension}" for n in range(workload.count)]
    with multiprocessing.get_context("fork").Pool() as pool:
        pool.starmap(workload.save, [(photos, n, path) for n, path in enumerate(paths)])
    return list(map(str, paths))


def copy_photos(photos: list[str], count: int, folder: Path) -> list[str]:
    """In classes of 100."""
    copies = [folder / f"{number // 100:04}" / f"{number:06}.jpg" for number in range(count)]
    for photo, copy in zip(repeated(photos, count), copies, strict=True):
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(Path(photo).read_bytes())
    os.sync()
    return list(map(str, copies))

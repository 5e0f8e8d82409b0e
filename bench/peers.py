"""The Python loaders that gpuprep is compared with. Libraries that are not installed are left out.

Each yields normalized float32 batches. Where there is a GPU they leave normalizing to it, which
spares their cores work that `gpuprep --device cpu` does itself. Only Pillow gives Pillow's pixels.
"""

import functools
import importlib
import importlib.util
import multiprocessing
import random
import sys
import tarfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import cv2
import numpy as np
import PIL.Image
import torch
from torchvision.io import ImageReadMode, decode_image
from torchvision.transforms import v2

from harness import CORES

Tensor: TypeAlias = torch.Tensor
Load: TypeAlias = Callable[[str], Tensor]

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
NORMALIZE = v2.Compose([v2.ToDtype(torch.float32, True), v2.Normalize(MEAN, STD, inplace=True)])
FLIP = v2.RandomHorizontalFlip()
TRAIN = [v2.RandomResizedCrop(224), FLIP]
TRANSFORMS = {
    "eval": v2.Compose([v2.Resize(256), v2.CenterCrop(224)]),
    "train": v2.Compose(TRAIN),
    "heavy": v2.Compose([*TRAIN, v2.ColorJitter(0.4, 0.4, 0.4, 0.1), v2.RandAugment()]),
    "small 32": v2.Compose([v2.RandomCrop(32, 4), FLIP]),
    "small 64": v2.Compose([v2.RandomCrop(64, 4), FLIP]),
}
PILLOW = "Pillow-SIMD" if "post" in PIL.__version__ else "Pillow"
ON_GPU = torch.cuda.is_available()

cv2.setNumThreads(0)
torch.set_num_threads(1)


def with_pillow(job: str, path: str) -> Tensor:
    return v2.functional.pil_to_tensor(TRANSFORMS[job](PIL.Image.open(path).convert("RGB")))


def with_torchvision(job: str, path: str) -> Tensor:
    return TRANSFORMS[job](decode_image(path, ImageReadMode.RGB))


def with_torchcodec(job: str, path: str) -> Tensor:
    return TRANSFORMS[job](importlib.import_module("torchcodec.decoders").decode_image(path))


def middle(pixels: Any) -> Any:
    top, left = ((side - 224) // 2 for side in pixels.shape[:2])
    return pixels[top : top + 224, left : left + 224]


def random_box(height: int, width: int) -> tuple[slice, slice]:
    """As RandomResizedCrop draws it, without torch's cost for each call."""
    for _ in range(10):
        area, ratio = height * width * random.uniform(0.08, 1), (4 / 3) ** random.uniform(-1, 1)
        down, across = round((area / ratio) ** 0.5), round((area * ratio) ** 0.5)
        if down <= height and across <= width:
            top, left = random.randint(0, height - down), random.randint(0, width - across)
            return slice(top, top + down), slice(left, left + across)
    return slice(None), slice(None)


def transform_with_opencv(job: str, pixels: Any) -> Tensor:
    height, width = pixels.shape[:2]
    if job == "eval":
        factor = 256 / min(height, width)
        pixels = middle(cv2.resize(pixels, None, fx=factor, fy=factor))
    elif job == "train":
        pixels = cv2.resize(pixels[random_box(height, width)], (224, 224))
    else:
        top, left = random.randint(0, 8), random.randint(0, 8)
        padded = cv2.copyMakeBorder(pixels, 4, 4, 4, 4, cv2.BORDER_CONSTANT)
        pixels = padded[top : top + height, left : left + width]
    if job != "eval" and random.random() < 0.5:
        pixels = cv2.flip(pixels, 1)
    return torch.from_numpy(pixels).permute(2, 0, 1)


def with_opencv(job: str, path: str) -> Tensor:
    """Not antialiased."""
    return transform_with_opencv(job, cv2.imread(path, cv2.IMREAD_COLOR_RGB))


@functools.cache
def start_libvips() -> Any:
    """In each worker, since its threads do not survive a fork."""
    pyvips = importlib.import_module("pyvips")
    pyvips.cache_set_max(0)
    pyvips.concurrency_set(1)
    return pyvips


def with_libvips(job: str, path: str) -> Tensor:
    """Has libjpeg and libwebp shrink while they decode."""
    pyvips = start_libvips()
    small = pyvips.Image.thumbnail(path, 256, height=256, crop="centre").colourspace("srgb")
    return torch.from_numpy(middle(small.numpy())[..., :3]).permute(2, 0, 1)


def loaders_for(job: str) -> dict[str, Load]:
    candidates = [
        (PILLOW, with_pillow, True),
        ("torchvision", with_torchvision, True),
        ("TorchCodec", with_torchcodec, importlib.util.find_spec("torchcodec")),
        ("OpenCV", with_opencv, job != "heavy"),
        ("libvips", with_libvips, job == "eval" and importlib.util.find_spec("pyvips")),
    ]
    return {name: functools.partial(load, job) for name, load, applies in candidates if applies}


@dataclass
class Files:
    paths: list[str]
    load: Load
    length: int = 10**9

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: int) -> Tensor:
        return self.load(self.paths[index % len(self.paths)])


class Shards(torch.utils.data.IterableDataset):  # type: ignore[misc]
    """Each worker streams its own tars, as WebDataset does, and decodes with OpenCV."""

    def __init__(self, paths: list[str]) -> None:
        self.paths = paths

    def __iter__(self) -> Iterator[Tensor]:
        while True:
            for path in self.paths[torch.utils.data.get_worker_info().id :: CORES]:
                with tarfile.open(path, "r|*", bufsize=1 << 18) as tar:
                    for file in filter(None, map(tar.extractfile, tar)):
                        encoded = np.frombuffer(file.read(), np.uint8)
                        pixels = cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB)
                        yield transform_with_opencv("eval", pixels)


def batch_size_for(paths: list[str]) -> int:
    """About 128 ImageNet photos' worth of work, or 32 if the cores also normalize it."""
    sizes = [PIL.Image.open(path).size for path in paths[:16]]
    pixels = sum(width * height for width, height in sizes) / len(sizes)
    return max(min(int((25e6 if ON_GPU else 6e6) / pixels), 1024), 1)


def batches(dataset: Any, size: int) -> Iterator[Tensor]:
    for batch in torch.utils.data.DataLoader(dataset, size, num_workers=CORES, pin_memory=ON_GPU):
        yield NORMALIZE(batch.cuda(non_blocking=True) if ON_GPU else batch)


def steady_rate(source: Iterator[Any], seconds: float) -> float:
    for _ in range(3 * CORES):  # more than was prefetched during start-up
        next(source)
    images, began = 0, time.perf_counter()
    while time.perf_counter() - began < seconds:
        images += sum(len(next(source)) for _ in range(CORES))  # workers deliver in waves
    return images / (time.perf_counter() - began)


def dali_batches(job: str, paths: list[str], size: int) -> Iterator[Any]:
    """DALI's operators for the CPU. On a GPU, nvJPEG's rate is its ceiling."""
    dali = importlib.import_module("nvidia.dali")
    fn = dali.fn
    pipeline = dali.Pipeline(size, CORES, device_id=None)
    with pipeline:
        files, _ = fn.readers.file(files=paths)
        flips = 0 if job == "eval" else fn.random.coin_flip()
        side = int(job.split()[1]) if job.startswith("small") else 224
        if job == "eval":
            images = fn.resize(fn.decoders.image(files), resize_shorter=256)
        elif job == "train":
            images = fn.resize(fn.decoders.image_random_crop(files), size=(224, 224))
        else:
            corner = fn.random.uniform(values=[*range(-4, 5)], shape=2, dtype=dali.types.INT32)
            images = fn.slice(
                fn.decoders.image(files),
                start=corner,
                shape=(side, side),
                out_of_bounds_policy="pad",
            )
        levels = {"mean": [255 * m for m in MEAN], "std": [255 * s for s in STD]}
        pipeline.set_outputs(
            fn.crop_mirror_normalize(images, crop=(side, side), mirror=flips, **levels)
        )
    while True:
        yield pipeline.run()[0]


def can_read(load: Load, path: str) -> bool:
    """Tried in another process, so that no library starts threads here."""

    def attempt() -> None:
        try:
            load(path)
        except Exception:
            sys.exit(1)

    process = multiprocessing.get_context("fork").Process(target=attempt)
    process.start()
    process.join()
    return not process.exitcode


def time_loaders(job: str, paths: list[str], seconds: float) -> dict[str, float]:
    """Images a second in the steady state, with a worker on every core."""
    size = batch_size_for(paths)
    rates = {
        name: steady_rate(batches(Files(paths, load), size), seconds)
        for name, load in loaders_for(job).items()
        if can_read(load, paths[0])
    }
    suits_dali = job != "heavy" and not paths[0].endswith((".avif", ".heic"))
    if suits_dali and importlib.util.find_spec("nvidia.dali"):
        rates["DALI on the CPU"] = steady_rate(dali_batches(job, paths, max(size, CORES)), seconds)
    return rates

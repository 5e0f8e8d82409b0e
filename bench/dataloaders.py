"""The PyTorch DataLoaders that gpuprep is compared with.

Each yields normalized float32 batches. Where there is a GPU, those that can leave normalizing to it
do so, which spares their cores work that `gpuprep --device cpu` does itself.
"""

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

import cv2
import torch
from PIL import Image
from torchvision.io import ImageReadMode, decode_image
from torchvision.transforms import v2

Tensor: TypeAlias = torch.Tensor
Load: TypeAlias = Callable[[str], Tensor]

NORMALIZE = v2.Compose(
    [
        v2.ToDtype(torch.float32, scale=True),
        v2.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225], inplace=True),
    ]
)
TRANSFORMS = {
    "eval": v2.Compose([v2.Resize(256), v2.CenterCrop(224)]),
    "train": v2.Compose([v2.RandomResizedCrop(224), v2.RandomHorizontalFlip()]),
}
TRANSFORMS["heavy"] = v2.Compose(
    [TRANSFORMS["train"], v2.ColorJitter(0.4, 0.4, 0.4, 0.1), v2.RandAugment()]
)


@dataclass
class WithPillow:
    job: str

    def __call__(self, path: str) -> Tensor:
        return v2.functional.pil_to_tensor(TRANSFORMS[self.job](Image.open(path).convert("RGB")))


@dataclass
class WithTorchvision:
    job: str

    def __call__(self, path: str) -> Tensor:
        return TRANSFORMS[self.job](decode_image(path, ImageReadMode.RGB))


def with_opencv(path: str) -> Tensor:
    """Not antialiased, so its pixels are not Pillow's."""
    whole = cv2.imread(path, cv2.IMREAD_COLOR_RGB)
    if whole is None:
        raise ValueError(f"OpenCV cannot read {path}")
    factor = 256 / min(whole.shape[:2])
    small = cv2.resize(whole, None, fx=factor, fy=factor)
    top, left = ((side - 224) // 2 for side in small.shape[:2])
    return torch.from_numpy(small[top : top + 224, left : left + 224]).permute(2, 0, 1)


def loaders_for(job: str) -> dict[str, Load]:
    loaders: dict[str, Load] = {"Pillow": WithPillow(job), "torchvision": WithTorchvision(job)}
    return {**loaders, "OpenCV": with_opencv} if job == "eval" else loaders


@dataclass
class EndlessDataset:
    paths: list[str]
    load: Load

    def __len__(self) -> int:
        return 10**9

    def __getitem__(self, index: int) -> Tensor:
        return self.load(self.paths[index % len(self.paths)])


def batches(dataset: EndlessDataset, workers: int) -> Iterator[Tensor]:
    on_gpu = torch.cuda.is_available()
    size = 128 if on_gpu else 32
    for batch in torch.utils.data.DataLoader(dataset, size, num_workers=workers, pin_memory=on_gpu):
        yield NORMALIZE(batch.cuda(non_blocking=True) if on_gpu else batch)


def images_per_second(paths: list[str], load: Load, seconds: float) -> float:
    """The steady rate, with a worker on every core."""
    cv2.setNumThreads(0)
    torch.set_num_threads(1)
    workers = len(os.sched_getaffinity(0))
    source = batches(EndlessDataset(paths, load), workers)
    for _ in range(3 * workers):  # more than was prefetched during start-up
        next(source)
    images, began = 0, time.perf_counter()
    while time.perf_counter() - began < seconds:
        images += sum(len(next(source)) for _ in range(workers))  # workers deliver in waves
    return images / (time.perf_counter() - began)

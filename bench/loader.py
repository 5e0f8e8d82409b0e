"""Times gpuprep.Loader: its rates, its cost beside ResNet-50, its start and its listing."""

import argparse
import itertools
import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from compare import ROOT, find_photos, time_nvjpeg

sys.path.insert(0, str(ROOT / "python"))
import gpuprep

BATCH = 256
IMAGENET = 1_300_000
TRAIN = json.loads((ROOT / "samples" / "imagenet_train.json").read_text())


def open_loader(
    photos: list[str], dtype: str, layout: str = "chw", **options: Any
) -> gpuprep.Loader:
    spec = {**TRAIN, "output": {"dtype": dtype, "layout": layout}}
    paths = list(itertools.islice(itertools.cycle(photos), 100_000))
    labels = [number % 1000 for number in range(len(paths))]
    options = {"batch_size": BATCH, "shuffle": True, "drop_last": True, **options}
    return gpuprep.Loader(spec, paths, labels=labels, **options)


def endless(loader: gpuprep.Loader) -> Iterator[gpuprep.Batch]:
    while True:
        yield from loader


def child_status(file: str) -> str:
    """Of the one loader that is open."""
    child = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()[-1]
    return Path(f"/proc/{child}/{file}").read_text()


def child_cpu_seconds() -> float:
    return sum(map(int, child_status("stat").split()[13:15])) / os.sysconf("SC_CLK_TCK")


def time_rate(
    photos: list[str], seconds: float, dtype: str, device: str | None, **options: Any
) -> float:
    with open_loader(photos, dtype, device=device, **options) as loader:
        batches = endless(loader)
        for span in (3, seconds):  # the first is for the GPU's start
            count, began, cpu = 0, time.perf_counter(), child_cpu_seconds()
            while time.perf_counter() < began + span:
                count += len(next(batches).images)
        elapsed = time.perf_counter() - began
        cores = (child_cpu_seconds() - cpu) / elapsed
    print(
        f"{dtype} into {device or 'NumPy'} {options or ''}: {count / elapsed:,.0f} img/s on {cores:.1f} cores"
    )
    return count / elapsed


def time_training(photos: list[str], seconds: float) -> None:
    import torch
    import torchvision

    torch.backends.cudnn.benchmark = True
    model = torchvision.models.resnet50().cuda().to(memory_format=torch.channels_last)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.001, momentum=0.9)

    def train(batches: Iterator[Any], steps: int) -> float:
        torch.cuda.synchronize()
        began = time.perf_counter()
        for images, labels in itertools.islice(batches, steps):
            with torch.autocast("cuda", torch.bfloat16):
                loss = torch.nn.functional.cross_entropy(model(images.permute(0, 3, 1, 2)), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        torch.cuda.synchronize()
        return steps * BATCH / (time.perf_counter() - began)

    with open_loader(photos, "bfloat16", "hwc", device="cuda") as loader:
        fed = endless(loader)
        synthetic = itertools.repeat([part.clone() for part in next(fed)])
        train(fed, 40)
        steps = 16 * round(train(synthetic, 10) * seconds / BATCH / 16 + 0.5)
        for _ in range(2):
            alone, cpu = train(synthetic, steps), child_cpu_seconds()
            rate = train(fed, steps)
            cores = (child_cpu_seconds() - cpu) * rate / (steps * BATCH)
            print(
                f"ResNet-50: {rate:,.0f} img/s fed, {alone:,.0f} synthetic: {rate / alone:.1%}, loader on {cores:.2f} cores"
            )


def time_first_batch(folder: Path, device: str | None) -> None:
    began = time.perf_counter()
    with gpuprep.Loader(TRAIN, folder, device=device) as loader:
        images, _ = next(iter(loader))
        float(images[-1, 0, 0, 0])
        print(f"first batch into {device or 'NumPy'}: {time.perf_counter() - began:.2f} s")


def time_listing(photo: str, scratch: Path) -> None:
    """A tree of ImageNet's shape, whose files are empty but for the first."""
    for label in range(1000):
        folder = scratch / "imagenet" / "train" / f"n{label:08}"
        folder.mkdir(parents=True)
        for number in range(IMAGENET // 1000):
            os.mknod(f"{folder}/n{label:08}_{number}.JPEG")
    shutil.copy(photo, scratch / "imagenet/train/n00000000/n00000000_0.JPEG")
    began = time.perf_counter()
    with gpuprep.Loader(TRAIN, scratch / "imagenet" / "train", shuffle=True) as loader:
        batches, elapsed = len(loader), time.perf_counter() - began
        peak = int(child_status("status").split("VmHWM:")[1].split()[0]) * 1024
    print(
        f"listing {IMAGENET:,} files in {batches:,} batches: {elapsed:.2f} s, {peak / 1e6:.0f} MB"
    )


def main() -> None:
    parts = ["start", "rates", "training", "listing"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of JPEG files")
    parser.add_argument("--seconds", type=float, default=5, help="for each measurement")
    parser.add_argument(
        "--parts", nargs="+", choices=parts, default=parts, help="all but the last need CUDA"
    )
    arguments = parser.parse_args()
    photos = find_photos(arguments.photos)
    with tempfile.TemporaryDirectory() as scratch:
        if "start" in arguments.parts:
            import torch

            torch.zeros(1, device="cuda")  # as a model would have
            for device in (None, "cuda"):
                time_first_batch(arguments.photos, device)
        if "rates" in arguments.parts:
            rate = time_rate(photos, arguments.seconds, "float16", "cuda")
            for name, peer in time_nvjpeg(photos, arguments.seconds, Path(scratch)).items():
                print(f"{name}: {peer:,.0f} img/s, so {rate / peer:.1f}x")
            time_rate(photos, arguments.seconds, "float16", "cuda", batch_size=32)
            time_rate(photos, arguments.seconds, "float32", None)
        if "training" in arguments.parts:
            time_training(photos, arguments.seconds)
        if "listing" in arguments.parts:
            time_listing(photos[0], Path(scratch))


if __name__ == "__main__":
    main()

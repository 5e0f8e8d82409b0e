"""Times gpuprep.Loader: its rates, its cost beside ResNet-50, its start and its listing."""

import itertools
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from decoders import time_nvjpeg
from harness import ROOT, find_devices, find_photos, make_parser, repeated
from workloads import make_files, spec_of

sys.path.insert(0, str(ROOT / "python"))
import gpuprep

BATCH = 256
IMAGENET = 1_300_000
# The first rows are slower, while the GPU starts and the ring gets its pages.
GPU_START_SECONDS, RING_ROWS, LONGEST_WARM_UP = 1.5, 4096, 3
TRAIN = spec_of("train")
HALF = spec_of("train", dtype="float16")


@dataclass
class Measure:
    rate: float
    cores: float
    waits: list[float]

    def __str__(self) -> str:
        slowest = sorted(self.waits)[len(self.waits) * 99 // 100]
        return (
            f"{self.rate:,.0f} img/s on {self.cores:.1f} cores, "
            f"{self.rate / self.cores:,.0f} each; 99% of batches within {slowest * 1e3:.1f} ms"
        )


def open_loader(spec: dict[str, Any], photos: list[str], **options: Any) -> gpuprep.Loader:
    paths = repeated(photos, 100_000)
    labels = [number % 1000 for number in range(len(paths))]
    options = {"batch_size": BATCH, "shuffle": True, "drop_last": True, **options}
    return gpuprep.Loader(spec, paths, labels=labels, on_error="skip", **options)


def endless(loader: gpuprep.Loader) -> Iterator[gpuprep.Batch]:
    while True:
        yield from loader


def child_status(file: str) -> str:
    """Of the one loader that is open."""
    child = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()[-1]
    return Path(f"/proc/{child}/{file}").read_text()


def child_cpu_seconds() -> float:
    return sum(map(int, child_status("stat").split()[13:15])) / os.sysconf("SC_CLK_TCK")


def measure_loader(
    spec: dict[str, Any], photos: list[str], seconds: float, **options: Any
) -> Measure:
    """In the steady state, with a consumer that does nothing."""
    if os.path.getsize(photos[0]) > 1e6:
        options = {"batch_size": 16, **options}
    with open_loader(spec, photos, **options) as loader:
        batches = endless(loader)
        began, count = time.perf_counter(), 0
        shortest = 0 if options.get("process_on") == "cpu" else GPU_START_SECONDS
        while time.perf_counter() - began < (LONGEST_WARM_UP if count < RING_ROWS else shortest):
            count += len(next(batches).images)
        count, times, cpu = 0, [time.perf_counter()], child_cpu_seconds()
        while times[-1] < times[0] + seconds:
            count += len(next(batches).images)
            times.append(time.perf_counter())
        elapsed = times[-1] - times[0]
        cores = (child_cpu_seconds() - cpu) / elapsed
    return Measure(count / elapsed, cores, [b - a for a, b in itertools.pairwise(times)])


def time_rates(photos: list[str], seconds: float, scratch: Path) -> None:
    def show(title: str, paths: list[str] = photos, spec: Any = HALF, **options: Any) -> float:
        measure = measure_loader(spec, paths, seconds, **{"device": "cuda", **options})
        print(f"{title:34}{measure}", flush=True)
        return measure.rate

    rate = show("float16 into CUDA")
    for name, peer in time_nvjpeg(photos, seconds, scratch).items():
        print(f"{name:34}{peer:,.0f} img/s, so {rate / peer:.1f}x")
    show("  batches of 32", batch_size=32)
    show("  2 threads", threads=2)
    large = make_files("large", photos, scratch)[2]
    show("  24 megapixels, 1 file in 1,000", [*repeated(photos, 999), large])
    with_bad = [*repeated(photos, 127), __file__]
    show("  1 file in 128 is bad", with_bad)
    show("float32 into NumPy", spec=TRAIN, device=None)
    show("  1 file in 128 is bad", with_bad, TRAIN, device=None)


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

    with open_loader(
        spec_of("train", dtype="bfloat16", layout="hwc"), photos, device="cuda"
    ) as loader:
        fed = endless(loader)
        synthetic = itertools.repeat([part.clone() for part in next(fed)])
        train(fed, 40)
        steps = 16 * round(train(synthetic, 10) * seconds / BATCH / 16 + 0.5)
        for _ in range(2):
            alone, cpu = train(synthetic, steps), child_cpu_seconds()
            rate = train(fed, steps)
            cores = (child_cpu_seconds() - cpu) * rate / (steps * BATCH)
            print(
                f"ResNet-50: {rate:,.0f} img/s fed, {alone:,.0f} synthetic:",
                f"{rate / alone:.1%}, loader on {cores:.2f} cores",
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
    parser = make_parser(__doc__, seconds=3)
    parser.add_argument(
        "--parts", nargs="+", choices=parts, default=parts, help="all but the last need CUDA"
    )
    arguments = parser.parse_args()
    photos = find_photos(arguments.photos)
    find_devices()
    with tempfile.TemporaryDirectory() as scratch:
        if "start" in arguments.parts:
            import torch

            torch.zeros(1, device="cuda")  # as a model would have
            for device in (None, "cuda"):
                time_first_batch(arguments.photos, device)
        if "rates" in arguments.parts:
            time_rates(photos, arguments.seconds, Path(scratch))
        if "training" in arguments.parts:
            time_training(photos, arguments.seconds)
        if "listing" in arguments.parts:
            time_listing(photos[0], Path(scratch))


if __name__ == "__main__":
    main()

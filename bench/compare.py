"""Times gpuprep and its peers on a folder of photos, in one run, and prints the ratios."""

import argparse
import importlib.util
import itertools
import json
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = ROOT / ("build" if (ROOT / "build/gpuprep").exists() else "bin") / "gpuprep"
SPECS = {
    "eval": "imagenet_eval",
    "train": "imagenet_train",
    "heavy": "imagenet_rand_augment",
    "eval uint8": "imagenet_eval_uint8",
}


@dataclass
class Bench:
    program: Path
    photos: list[str]
    seconds: float
    scratch: Path

    def time_run(self, job: str, device: str, count: int) -> float:
        """Images a second over the life of the process, start-up included."""
        listing = self.scratch / "list.txt"
        with listing.open("w", errors="surrogateescape") as lines:
            lines.writelines(
                f"{p}\n" for p in itertools.islice(itertools.cycle(self.photos), count)
            )
        spec = ROOT / "samples" / f"{SPECS[job]}.json"
        command = [str(self.program), "run", str(spec), "--list", str(listing)]
        command += ["--device", device, "--format", "raw", "-o", "/dev/null"]
        began = time.perf_counter()
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode:
            sys.exit(result.stderr)
        return count / (time.perf_counter() - began)

    def time_gpuprep(self, job: str, device: str, count: int | None) -> float:
        """Without a count, the run grows until it lasts about `seconds`."""
        rate = self.time_run(job, device, len(self.photos))  # fills the page and kernel caches
        if count:
            return self.time_run(job, device, count)
        while True:
            count = max(int(rate * self.seconds), len(self.photos))
            rate = self.time_run(job, device, count)
            if count / rate > 0.7 * self.seconds:
                return rate

    def time_dataloaders(self, job: str) -> dict[str, float]:
        import dataloaders  # PyTorch is optional

        return {
            f"DataLoader, {name}": dataloaders.images_per_second(self.photos, load, self.seconds)
            for name, load in dataloaders.loaders_for(job).items()
        }


def time_nvjpeg(photos: list[str], seconds: float, scratch: Path) -> dict[str, float]:
    source, program = ROOT / "bench" / "nvjpeg_rate.c", str(scratch / "nvjpeg_rate")
    subprocess.run(["nvcc", "-O2", str(source), "-lnvjpeg", "-o", program], check=True)
    rates = []
    for threads in "123":
        command = [program, threads, str(seconds), *photos[:1024]]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode:
            print(f"nvJPEG's hardware decoder, {threads} threads: {result.stderr.strip()}")
            break
        rates.append(float(result.stdout))
    return {"nvJPEG hardware, decoding only": max(rates)} if rates else {}


def find_photos(folder: Path) -> list[str]:
    files = sorted(folder.resolve().rglob("[!.]*"))
    photos = [str(file) for file in files if file.suffix.lower() in (".jpg", ".jpeg", ".png")]
    if not photos:
        sys.exit(f"no JPEG or PNG files in {folder}")
    return photos


def print_table(job: str, ours: dict[str, float], peers: dict[str, float]) -> None:
    print(f"\n{SPECS[job] + '.json':40}{'img/s':>9}", end="")
    print("".join(f"{device + ' / this':>13}" for device in ours) if peers else "")
    for device, rate in ours.items():
        print(f"  {'gpuprep --device ' + device:38}{rate:9,.0f}")
    for name, rate in peers.items():
        print(f"  {name:38}{rate:9,.0f}" + "".join(f"{own / rate:12.2f}x" for own in ours.values()))
    sys.stdout.flush()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of JPEG or PNG files")
    parser.add_argument("--gpuprep", type=Path, default=PROGRAM)
    parser.add_argument("--seconds", type=float, default=5, help="for each measurement")
    parser.add_argument("--gpu-images", type=int, help="a fixed number of images for the GPU")
    parser.add_argument("--jobs", nargs="+", choices=SPECS, default=list(SPECS))
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    photos = find_photos(arguments.photos)
    cpu, *others = json.loads(subprocess.check_output([arguments.gpuprep, "devices", "--json"]))
    gpu = next((device["name"] for device in others if device["auto"]), None)
    print(f"{len(photos)} files; {cpu['compute_units']} cores of {cpu['name']}; {gpu or 'no GPU'}")
    has_torch = all(importlib.util.find_spec(name) for name in ("torchvision", "cv2"))
    if not has_torch:
        print("The DataLoaders are left out: they need torchvision and OpenCV.")
    if gpu and not shutil.which("nvcc"):
        print("nvJPEG is left out: it needs nvcc.")

    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.gpuprep.resolve(), photos, arguments.seconds, Path(scratch))
        nvjpeg = (
            time_nvjpeg(photos, bench.seconds, bench.scratch)
            if gpu and shutil.which("nvcc")
            else {}
        )
        for job in arguments.jobs:
            ours = {"gpu": bench.time_gpuprep(job, "gpu", arguments.gpu_images)} if gpu else {}
            ours["cpu"] = bench.time_gpuprep(job, "cpu", None)
            peers = bench.time_dataloaders(job) if has_torch and job != "eval uint8" else {}
            print_table(job, ours, {**nvjpeg, **peers})


if __name__ == "__main__":
    main()

"""Times `gpuprep run` from each kind of input to /dev/null, and from a folder to each output."""

import argparse
import itertools
import shutil
import subprocess
import tarfile
import tempfile
import time
import zipfile
from pathlib import Path

from compare import PROGRAM, ROOT, find_photos

SPEC = ROOT / "samples" / "imagenet_eval_uint8.json"
OUTPUTS = ["npy", "safetensors", "tar", "stream", "raw", "files", "png"]


def pack(photos: list[str], count: int, scratch: Path) -> list[Path]:
    folder = scratch / "folder"
    folder.mkdir()
    for number, photo in zip(range(count), itertools.cycle(photos)):
        shutil.copy(photo, folder / f"{number:06}.jpg")
    with tarfile.open(scratch / "x.tar", "w") as tar:
        tar.add(folder, ".")
    subprocess.run(["gzip", "-1", "--keep", scratch / "x.tar"], check=True)
    for name, method in (
        ("stored.zip", zipfile.ZIP_STORED),
        ("deflated.zip", zipfile.ZIP_DEFLATED),
    ):
        with zipfile.ZipFile(scratch / name, "w", method, compresslevel=1) as archive:
            for file in sorted(folder.iterdir()):
                archive.write(file, file.name)
    return [folder, *(scratch / n for n in ("x.tar", "stored.zip", "deflated.zip", "x.tar.gz"))]


def time_run(label: str, images: int, *arguments: object) -> None:
    began = time.perf_counter()
    subprocess.run([PROGRAM, "run", SPEC, *map(str, arguments)], check=True, capture_output=True)
    print(f"{label:24}{images / (time.perf_counter() - began):9,.0f} img/s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of JPEG files")
    parser.add_argument("--images", type=int, default=4000, help="in each input")
    parser.add_argument("--epochs", type=int, default=100, help="over an input that can seek")
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()
    device = ["--device", options.device]
    with tempfile.TemporaryDirectory() as scratch:
        inputs = pack(find_photos(options.photos), options.images, Path(scratch))
        for source in inputs:
            epochs = 4 if source.suffix == ".gz" else options.epochs
            flags = ["--epochs", epochs, "--format", "raw", "-o", "/dev/null"]
            time_run(f"from {source.name}", epochs * options.images, source, *flags, *device)
        for kind in OUTPUTS:
            epochs = 1 if kind in ("files", "png") else 8
            flags = ["--epochs", epochs, "--format", kind, "-o", f"{scratch}/out/{kind}"]
            time_run(f"to {kind}", epochs * options.images, inputs[0], *flags, *device)
            shutil.rmtree(f"{scratch}/out")


if __name__ == "__main__":
    main()
